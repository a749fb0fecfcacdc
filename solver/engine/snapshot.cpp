#include "solver/engine/snapshot.hpp"

#include <algorithm>
#include <utility>

#include "data/error.hpp"
#include "data/runs/run_store.hpp"

namespace equipde {

Archive::Archive(Snapshot snapshot, const PlaneRows& rows, Sweeper& sweeper, const Block& block)
    : snapshot_(std::move(snapshot)), block_(&block), rows_(&rows), sweeper_(&sweeper) {}

void Archive::require(bool fits) {
  if (!fits) throw InputError("the saved state does not fit this case, or this version of equipde");
}

void Archive::visit(double& value) {
  if (sweeper_ == nullptr) numbers_->push_back(value);
  require(position_ < numbers_->size());
  value = (*numbers_)[position_++];
}

void Archive::visit(Plane& plane) {
  auto index = std::ranges::find(planes_, plane) - planes_.begin();
  // A plane is saved once only if every process shares it alike.
  if (const auto all = block_->processes.joined<decltype(index)>({&index, 1});
      std::ranges::count(all, index) != std::ssize(all))
    index = std::ssize(planes_);
  visit(index);
  require(index >= 0 && index <= std::ssize(planes_));
  if (index < std::ssize(planes_)) {
    plane = planes_[index];
    return;
  }
  if (sweeper_ == nullptr) {
    ++snapshot_.plane_count;
  } else {
    require(index < snapshot_.plane_count);
    plane.reset();  // so that its memory can serve again
    plane = sweeper_->make_plane();
    for_each_band(block_->whole.x.cells, block_->whole.y.cells, [&](int first, std::span<double> band) {
      if (block_->processes.leads()) (*rows_)(static_cast<int>(index), first, band);
      block_->scatter(first, band, std::bind_front(&Sweeper::write_rows, sweeper_, std::cref(plane)));
    });
  }
  planes_.push_back(plane);
}

}  // namespace equipde
