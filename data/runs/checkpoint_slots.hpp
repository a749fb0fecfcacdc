// The checkpoint of a run file. It has two slots, so that one stays whole while the other is written.
#pragma once

#include <optional>
#include <vector>

#include "data/hdf5/checked_text.hpp"
#include "data/hdf5/growing_file.hpp"
#include "data/hdf5/scales.hpp"
#include "data/runs/run_store.hpp"

namespace equipde {

class CheckpointSlots {
 public:
  /// In the group /checkpoint. Its datasets of `planes` are added to the `users` of scales.
  static void create(const hdf5::File& file, const hdf5::Layout& planes,
                     std::vector<hdf5::ScaledDataset>& users);

  /// Both `file` and its `fields`, which have these names, must outlive it.
  CheckpointSlots(hdf5::GrowingFile& file, const std::vector<hdf5::Dataset>& fields,
                  std::vector<std::string> field_names);

  /// The saved one, if any, whose rows can be read until the next save. Throws hdf5::Error if it is damaged,
  /// and InputError if it is of a later version.
  [[nodiscard]] std::optional<Checkpoint> load(const NamedLines& settings) const;

  /// Commits. The plane of a field that equals its `frame` is not saved again.
  void save(const Checkpoint& checkpoint, std::size_t frame);

 private:
  /// A plane is a frame of a field, or else lies in its slot.
  struct Place {
    std::optional<int> field;
    std::size_t index = 0;
  };

  [[nodiscard]] std::vector<Place> parse_places(const std::string& text) const;
  void read(const hdf5::Dataset& planes, std::size_t index, int first_row, std::span<double> values) const;
  void write(hdf5::Dataset& planes, std::size_t index, int first_row, std::span<const double> values) const;
  [[nodiscard]] bool frame_has(int field, std::size_t frame, int first_row,
                               std::span<const double> values) const;

  hdf5::GrowingFile& file_;
  const std::vector<hdf5::Dataset>& fields_;
  std::vector<std::string> field_names_;
  std::size_t ny_;
  std::size_t nx_;
  hdf5::Group group_;
  std::vector<hdf5::Dataset> numbers_;  ///< By slot.
  std::vector<hdf5::Dataset> planes_;
  std::int64_t slot_;  ///< Negative if there is no checkpoint.
};

}  // namespace equipde
