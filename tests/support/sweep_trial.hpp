// Some levels on some data, to be run on any sweeper and compared with the reference.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <random>
#include <vector>

#include "kernels/sweeper.hpp"

namespace equipde {

using SweeperFactory = std::function<std::unique_ptr<Sweeper>(const SweeperSetup&)>;

/// Cell values per slot, row by row; empty for an empty slot.
using SlotValues = std::vector<std::vector<double>>;

struct Outcome {
  SlotValues slots;
  std::vector<Extent> extents;
};

/// Square cells on a domain of size at most one, away from the origin.
[[nodiscard]] Grid trial_grid(int nx, int ny, bool periodic_x = false, bool periodic_y = false);

[[nodiscard]] double epsilon_of(Precision precision);

class SweepTrial {
 public:
  /// Slots start with random values in [-1, 1].
  SweepTrial(const Grid& grid, Precision precision, int reach, int slot_count = 1);

  /// Random signs, and random offsets in [-1, 1], for the levels added from now on. Walls that
  /// `responses` names are even, and get random scalars.
  void draw_walls(int unknowns = 1);

  /// Each level gets a random key of its own.
  void add_levels(int count, const Program& program, std::vector<double> scalars);

  /// Random values in [-1, 1].
  [[nodiscard]] std::vector<double> draw(std::size_t count);

  /// Also expects the planes that it started from to be unchanged.
  [[nodiscard]] Outcome run(const SweeperFactory& make, int depth = 0) const;

  /// Allows `roundings` times epsilon, per level, of the largest value in a slot (or of 1).
  void expect_matches_reference(const Outcome& outcome, double roundings = 8) const;

  SweeperSetup setup;
  SlotValues initial;
  SlotValues given;
  std::vector<PerSide<const Program*>> responses;  ///< For the first few unknowns.
  std::shared_ptr<const std::vector<Ghosts>> walls;
  std::vector<Level> levels;

 private:
  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed): trials must repeat.
  std::deque<std::vector<double>> scalars_;
};

/// Equal values in the same places, NaN included.
void expect_identical(const Outcome& a, const Outcome& b);

}  // namespace equipde
