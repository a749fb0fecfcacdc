// Copies of curves in the GPU's memory.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "kernels/cuda/gpu.hpp"
#include "kernels/curve.hpp"

namespace equipde::cuda {

class DeviceCurves {
 public:
  /// An array on the GPU, which lasts as long as this object. Each curve's points go up only once.
  [[nodiscard]] const CurveTable* tables_of(std::span<const std::shared_ptr<const Curve>> curves) {
    std::vector<CurveTable> tables;
    for (const auto& curve : curves) {
      if (!tables_.contains(curve)) tables_[curve] = copy_of(curve->table());
      tables.push_back(tables_[curve]);
    }
    return tables.empty() ? nullptr : copy_of(tables.data(), tables.size());
  }

 private:
  template <class T>
  const T* copy_of(const T* values, std::size_t count) {
    std::byte* copy = memory_.emplace_back(allocate(count * sizeof(T))).get();
    upload(copy, std::as_bytes(std::span(values, count)));
    return reinterpret_cast<const T*>(copy);
  }

  CurveTable copy_of(CurveTable table) {
    table.knots = copy_of(table.knots, table.count + 1);
    table.values = copy_of(table.values, table.count + 1);
    table.starts = copy_of(table.starts, table.last_bucket + 1);
    return table;
  }

  std::map<std::shared_ptr<const Curve>, CurveTable> tables_;
  std::vector<std::shared_ptr<std::byte>> memory_;
};

}  // namespace equipde::cuda
