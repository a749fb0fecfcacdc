// The checkpoint of a run file. It has two slots, so that one stays whole while the other is written.
#pragma once

#include <optional>
#include <vector>

#include "data/hdf5/growing_file.hpp"
#include "data/runs/run_store.hpp"

namespace equipde {

class CheckpointSlots {
 public:
  /// `frames` is the layout of a field, and `y` and `x` are its scales.
  static void create(hdf5::Group& group, const hdf5::Layout& frames, const hdf5::Dataset& y,
                     const hdf5::Dataset& x);

  /// Both `file` and its `fields` must outlive it. Throws hdf5::Error if the checkpoint is damaged.
  CheckpointSlots(hdf5::GrowingFile& file, const std::vector<hdf5::Dataset>& fields);

  /// The one found on opening, if any.
  [[nodiscard]] const std::optional<Checkpoint>& found() const { return found_; }
  void read_rows(int plane, int first_row, std::span<double> values) const;

  /// Commits. A plane that equals the field of the same index in `frame` is not saved again.
  void save(const Checkpoint& checkpoint, const RowSource& rows, std::size_t frame);

 private:
  /// A plane lies at `index` in its slot or in its field.
  struct Place {
    bool is_frame = false;
    std::size_t index = 0;
  };

  void load();
  void read(const hdf5::Dataset& planes, std::size_t index, int first_row, std::span<double> values) const;
  void write(hdf5::Dataset& planes, std::size_t index, int first_row, std::span<const double> values) const;
  [[nodiscard]] bool frame_has(int field, std::size_t frame, int first_row,
                               std::span<const double> values) const;

  hdf5::GrowingFile& file_;
  const std::vector<hdf5::Dataset>& fields_;
  std::size_t ny_;
  std::size_t nx_;
  hdf5::Group group_;
  std::vector<hdf5::Dataset> numbers_;  ///< By slot.
  std::vector<hdf5::Dataset> planes_;
  std::int64_t slot_;  ///< Negative if there is no checkpoint.
  std::vector<Place> places_;
  std::optional<Checkpoint> found_;
};

}  // namespace equipde
