#include "solver/devices/block_sweeper.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

namespace equipde {
namespace {

/// By peer, the runs of this block's rows that go there or come from there.
using Routes = std::map<int, std::vector<Range>>;

void append(std::vector<Range>& runs, int row) {
  if (runs.empty() || runs.back().end != row) runs.push_back({row, row});
  ++runs.back().end;
}

class BlockSweeper final : public Sweeper {
 public:
  /// A halo may span several owners, and on a periodic axis come round to its own.
  BlockSweeper(const Block& block, std::unique_ptr<Sweeper> local) : block_(block), local_(std::move(local)) {
    const int me = block.processes.rank();
    for (int rank = 0; rank < block.processes.size(); ++rank) {
      const Range own = block.rows_of(rank);
      const Range held = own.widened(Block::halo).clipped(block.whole.y, 0);
      for (const Range side : {Range{held.begin, own.begin}, Range{own.end, held.end}}) {
        for (int row = side.begin; row < side.end; ++row) {
          const int source = block.whole.y.wrap(row);
          const int owner = block.owner_of(source);
          if (owner == me) append(sent_rows_[rank], source - block.grid.first_row);
          if (rank == me) append(received_rows_[owner], row - block.grid.first_row);
        }
      }
    }
  }

  Plane make_plane() override {
    Plane plane = local_->make_plane();
    fresh_rows_[plane.get()] = 0;
    return plane;
  }

  void write_rows(const Plane& plane, int first_row, std::span<const double> values) override {
    local_->write_rows(plane, first_row, values);
  }

  void read_rows(const Plane& plane, int first_row, std::span<double> values) override {
    local_->read_rows(plane, first_row, values);
  }

  void sum_rows(const Plane& plane, int first_row, std::span<double> sums) override {
    local_->sum_rows(plane, first_row, sums);
  }

  int keep(Plane plane) override { return local_->keep(std::move(plane)); }

  std::vector<Extent> advance(Slots& slots, std::span<const Level> levels) override {
    int reach_left = 0;
    for (const Level& level : levels) reach_left += reach_of(level);
    std::vector<Extent> extents;
    while (!levels.empty()) {
      const int fresh = exchange(slots, std::min(reach_left, Block::halo));
      int used = 0;
      std::size_t count = 0;
      while (count < levels.size() && used + reach_of(levels[count]) <= fresh)
        used += reach_of(levels[count++]);
      if (count == 0) throw std::logic_error("a program reaches past the halo");
      extents = local_->advance(slots, levels.first(count));
      for (const Plane& plane : slots) fresh_rows_[plane.get()] = fresh - used;
      levels = levels.subspan(count);
      reach_left -= used;
    }
    return extents;
  }

  void refresh_halo(const Plane& plane) override { exchange({plane}, Block::halo); }

 private:
  int reach_of(const Level& level) {
    const auto [entry, is_new] = reaches_.try_emplace(level.program);
    if (is_new) entry->second = reach(*level.program);
    return entry->second;
  }

  /// Renews the planes whose halos are right for fewer rows than `wanted`. Returns for how many all are
  /// right.
  int exchange(const Slots& slots, int wanted) {
    // Which slots share a plane may differ between processes, so they settle this together, slot by slot.
    std::vector<Extent> known;
    for (const Plane& plane : slots) {
      const double rows = plane ? fresh_rows_[plane.get()] : Block::halo;
      known.push_back({rows, rows});
    }
    block_.processes.merge(known);
    Slots stale;
    int fresh = Block::halo;
    for (std::size_t slot = 0; slot < slots.size(); ++slot) {
      if (known[slot].low < wanted) {
        fresh_rows_[stale.emplace_back(slots[slot]).get()] = Block::halo;
      } else {
        fresh = std::min(fresh, static_cast<int>(known[slot].low));
      }
    }
    if (stale.empty()) return fresh;

    for_each_run(sent_rows_, stale, sent_, std::bind_front(&Sweeper::read_rows, local_.get()));
    for_each_run(received_rows_, stale, received_, [](const Plane&, int, std::span<double>) {});
    block_.processes.transfer(sent_, received_);
    for_each_run(received_rows_, stale, received_, std::bind_front(&Sweeper::write_rows, local_.get()));
    return fresh;
  }

  /// Sizes one message per peer, and visits each plane's runs with their places in it.
  template <class Visit>
  void for_each_run(const Routes& routes, const Slots& planes, std::vector<Communicator::Message>& messages,
                    Visit visit) const {
    messages.resize(routes.size());
    auto message = messages.begin();
    for (const auto& [peer, runs] : routes) {
      std::size_t cells = 0;
      for (const Range run : runs) cells += block_.first_cell(run.size());
      message->peer = peer;
      message->values.resize(cells * planes.size());
      std::span<double> rest = message++->values;
      for (const Plane& plane : planes) {
        for (const Range run : runs) {
          visit(plane, run.begin, rest.first(block_.first_cell(run.size())));
          rest = rest.subspan(block_.first_cell(run.size()));
        }
      }
    }
  }

  const Block& block_;
  std::unique_ptr<Sweeper> local_;
  Routes sent_rows_;
  Routes received_rows_;
  std::vector<Communicator::Message> sent_;
  std::vector<Communicator::Message> received_;
  std::unordered_map<const std::byte*, int> fresh_rows_;  ///< Of each plane's halo.
  std::unordered_map<const Program*, int> reaches_;
};

}  // namespace

std::unique_ptr<Sweeper> with_exchange(const Block& block, std::unique_ptr<Sweeper> local) {
  if (block.processes.size() == 1) return local;
  return std::make_unique<BlockSweeper>(block, std::move(local));
}

}  // namespace equipde
