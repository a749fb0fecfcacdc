// The state of a simulation, taken out of it as a checkpoint and put back.
#pragma once

#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "data/runs/checkpoint.hpp"
#include "kernels/sweeper.hpp"
#include "solver/devices/block.hpp"

namespace equipde {

/// Each part of a simulation names its changing members to an archive, which saves them or restores them:
/// `archive("dt", dt_)`. A member is a number, an extent, a plane, something with an
/// `archive(Archive&)` of its own, or a vector of those whose length follows from the case.
class Archive {
 public:
  /// For saving.
  Archive(Sweeper& sweeper, const Block& block) : sweeper_(sweeper), block_(block) {}
  /// For restoring. A member for which `saved` has no entry keeps its value.
  Archive(Sweeper& sweeper, const Block& block, const Checkpoint& saved)
      : sweeper_(sweeper), block_(block), source_(&saved) {}

  template <class T>
  void operator()(const std::string& name, T& member) {
    const std::size_t outer = path_.size();
    path_ += outer == 0 ? name : "/" + name;
    visit(member);
    path_.resize(outer);
  }

  /// What was saved. It keeps its planes as they are now, and must not outlive the sweeper.
  [[nodiscard]] Checkpoint checkpoint() const;

  /// Whether every member so far was restored. Those under "method/" never are from another release.
  [[nodiscard]] bool is_complete() const { return is_complete_; }

 private:
  void visit(std::span<double> numbers);
  void visit(std::vector<double>& numbers) { visit(std::span(numbers)); }
  void visit(Extent& extent);
  void visit(Plane& plane);

  template <class T>
  void visit(std::vector<T>& items) {
    for (std::size_t i = 0; i < items.size(); ++i) (*this)(std::to_string(i), items[i]);
  }

  template <class T>
  void visit(T& member) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      auto number = static_cast<double>(member);
      visit(std::span(&number, 1));
      member = static_cast<T>(number);
    } else {
      member.archive(*this);
    }
  }

  void save(const Plane& plane);
  [[nodiscard]] Plane restored(int index);
  [[nodiscard]] bool applies() const;

  Sweeper& sweeper_;
  const Block& block_;
  const Checkpoint* source_ = nullptr;  ///< Null while saving.
  Checkpoint saved_;
  Slots planes_;  ///< By their index in the checkpoint.
  std::string path_;
  bool is_complete_ = true;
};

}  // namespace equipde
