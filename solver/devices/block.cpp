#include "solver/devices/block.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "data/error.hpp"

namespace equipde {

Block::Block(const Grid& whole, Communicator& processes)
    : whole(whole), processes(processes), grid(whole), own{0, whole.y.cells} {
  if (processes.size() == 1) return;
  if (whole.y.cells < processes.size()) {
    throw InputError(fmt::format(
        "{} processes cannot share {} rows; use fewer, or turn the case so that y is its long axis",
        processes.size(), whole.y.cells));
  }
  const Range rows = rows_of(processes.rank());
  const Range held = rows.widened(margin).clipped(whole.y, 0);
  grid.y = {whole.y.low, held.size(), false};
  grid.first_row = held.begin;
  grid.row_period = whole.y.periodic ? whole.y.cells : 0;
  own = {rows.begin - held.begin, rows.end - held.begin};
}

Range Block::rows_of(int rank) const {
  const auto start = [&](std::int64_t process) {
    return static_cast<int>(process * whole.y.cells / processes.size());
  };
  return {start(rank), start(rank + 1)};
}

int Block::owner_of(int whole_row) const {
  return static_cast<int>(((whole_row + std::int64_t{1}) * processes.size() - 1) / whole.y.cells);
}

bool Block::is_cut(Side side) const {
  if (normal_of(side) == Axis::x) return false;
  return grid.row_period > 0 ||
         (is_low(side) ? grid.first_row > 0 : grid.first_row + grid.y.cells < whole.y.cells);
}

void Block::gather(int first_row, std::span<double> values, const RowVisitor& read) const {
  move_rows(first_row, values, true, read);
}

void Block::scatter(int first_row, std::span<double> values, const RowVisitor& write) const {
  move_rows(first_row, values, false, write);
}

void Block::move_rows(int first_row, std::span<double> values, bool to_leader,
                      const RowVisitor& visit) const {
  if (processes.size() == 1) return visit(first_row, values);
  const int end_row = first_row + static_cast<int>(values.size() / whole.x.cells);
  for (int owner = owner_of(first_row); owner <= owner_of(end_row - 1); ++owner) {
    const Range rows{std::max(first_row, rows_of(owner).begin), std::min(end_row, rows_of(owner).end)};
    const std::span part = values.subspan(first_cell(rows.begin - first_row), first_cell(rows.size()));
    const bool is_owner = owner == processes.rank();
    if (is_owner && to_leader) visit(rows.begin - grid.first_row, part);
    if (owner != 0) {
      std::vector<Communicator::Message> message;
      if (is_owner || processes.leads())
        message.push_back({is_owner ? 0 : owner, {part.begin(), part.end()}});
      is_owner == to_leader ? processes.transfer(message, {}) : processes.transfer({}, message);
      if (!message.empty()) std::ranges::copy(message.front().values, part.begin());
    }
    if (is_owner && !to_leader) visit(rows.begin - grid.first_row, part);
  }
}

double Block::sum_over_rows(std::span<const double> own_rows) const {
  const std::vector<double> rows = processes.joined(own_rows);
  return static_cast<double>(std::accumulate(rows.begin(), rows.end(), 0.0L));
}

}  // namespace equipde
