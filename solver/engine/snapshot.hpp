// The state of a simulation, taken out of it and put back.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "kernels/sweeper.hpp"
#include "solver/devices/block.hpp"

namespace equipde {

/// With its planes, all that a simulation needs to go on bit for bit.
struct Snapshot {
  std::map<std::string, std::vector<double>> numbers;
  /// Of the grid's size. The first are the case's unknowns, which `read_rows` gives too where there is no
  /// mask.
  int plane_count = 0;
};

/// Fills `values` with whole rows of a snapshot's plane, from `first_row` on.
using PlaneRows = std::function<void(int plane, int first_row, std::span<double> values)>;

/// Each part of a simulation lists its changing members to an archive, which saves them or restores them.
class Archive {
 public:
  /// For saving.
  explicit Archive(const Block& block) : block_(&block) {}
  /// For restoring, which throws InputError if the snapshot does not fit.
  Archive(Snapshot snapshot, const PlaneRows& rows, Sweeper& sweeper, const Block& block);

  /// Members are numbers, planes, extents, vectors of them, or have a `members()` that ties theirs.
  template <class... T>
  void operator()(const std::string& name, T&... members) {
    numbers_ = &snapshot_.numbers[name];
    position_ = 0;
    (visit(members), ...);
    require(position_ == numbers_->size());
  }

  [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }
  [[nodiscard]] const Slots& planes() const { return planes_; }

 private:
  void visit(double& value);
  void visit(Plane& plane);
  void visit(Extent& extent) {
    visit(extent.low);
    visit(extent.high);
  }

  /// Its length follows from the case.
  template <class T>
  void visit(std::vector<T>& items) {
    for (T& item : items) visit(item);
  }

  template <class T>
  void visit(T& value) {
    if constexpr (std::is_integral_v<T>) {
      auto number = static_cast<double>(value);
      visit(number);
      require(number >= std::numeric_limits<T>::lowest() && number <= std::numeric_limits<T>::max());
      value = static_cast<T>(number);
    } else {
      std::apply([&](auto&... members) { (visit(members), ...); }, value.members());
    }
  }

  static void require(bool fits);

  Snapshot snapshot_;
  Slots planes_;
  std::vector<double>* numbers_ = nullptr;
  std::size_t position_ = 0;

  const Block* block_;

  // These two are set for restoring.
  const PlaneRows* rows_ = nullptr;
  Sweeper* sweeper_ = nullptr;
};

}  // namespace equipde
