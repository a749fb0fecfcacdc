#include "solver/engine/archive.hpp"

#include <algorithm>
#include <array>

#include "data/runs/run_store.hpp"

namespace equipde {

Checkpoint Archive::checkpoint() const {
  Checkpoint result = saved_;
  result.release = EQUIPDE_VERSION;
  result.rows = [planes = planes_, &sweeper = sweeper_, &block = block_](int plane, int first_row,
                                                                         std::span<double> values) {
    block.gather(first_row, values, std::bind_front(&Sweeper::read_rows, &sweeper, planes.at(plane)));
  };
  return result;
}

bool Archive::applies() const { return source_->release == EQUIPDE_VERSION || !path_.starts_with("method/"); }

void Archive::visit(std::span<double> numbers) {
  if (source_ == nullptr) {
    saved_.numbers[path_].assign(numbers.begin(), numbers.end());
    return;
  }
  const auto found = source_->numbers.find(path_);
  if (applies() && found != source_->numbers.end() && found->second.size() == numbers.size()) {
    std::ranges::copy(found->second, numbers.begin());
  } else {
    is_complete_ = false;
  }
}

void Archive::visit(Extent& extent) {
  std::array ends{extent.low, extent.high};
  visit(std::span<double>(ends));
  extent = {ends[0], ends[1]};
}

void Archive::visit(Plane& plane) {
  if (source_ == nullptr) return save(plane);
  const auto found = source_->planes.find(path_);
  if (applies() && found != source_->planes.end()) {
    plane.reset();  // so that its memory can serve again
    plane = restored(found->second);
  } else {
    is_complete_ = false;
  }
}

/// A plane is saved once only if every process shares it alike.
void Archive::save(const Plane& plane) {
  const auto index = static_cast<int>(std::ranges::find(planes_, plane) - planes_.begin());
  const std::vector<int> all = block_.processes.joined<int>({&index, 1});
  const bool is_new = index == std::ssize(planes_) || std::ranges::count(all, index) != std::ssize(all);
  saved_.planes[path_] = is_new ? static_cast<int>(planes_.size()) : index;
  if (is_new) planes_.push_back(plane);
}

Plane Archive::restored(int index) {
  planes_.resize(std::max<std::size_t>(planes_.size(), index + 1));
  Plane& plane = planes_[index];
  if (plane) return plane;
  plane = sweeper_.make_plane();
  for_each_band(block_.whole.x.cells, block_.whole.y.cells, [&](int first_row, std::span<double> band) {
    if (block_.processes.leads()) source_->rows(index, first_row, band);
    block_.scatter(first_row, band, std::bind_front(&Sweeper::write_rows, &sweeper_, std::cref(plane)));
  });
  return plane;
}

}  // namespace equipde
