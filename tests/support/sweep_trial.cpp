#include "tests/support/sweep_trial.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/random.hpp"
#include "tests/support/reference_sweeper.hpp"
#include "tests/support/sample_programs.hpp"

namespace equipde {
namespace {

SlotValues read_all(Sweeper& sweeper, const Slots& slots, const Grid& grid) {
  SlotValues values(slots.size());
  for (std::size_t slot = 0; slot < slots.size(); ++slot) {
    if (!slots[slot]) continue;
    values[slot].resize(grid.cell_count());
    sweeper.read_rows(slots[slot], 0, values[slot]);
  }
  return values;
}

bool agree(double actual, double expected, double tolerance) {
  return std::isnan(expected) ? std::isnan(actual)
                              : actual == expected || std::abs(actual - expected) <= tolerance;
}

void expect_close(std::span<const double> actual, std::span<const double> expected,
                  double relative_tolerance) {
  ASSERT_EQ(actual.size(), expected.size());
  double scale = 1;
  for (const double value : expected) {
    if (std::isfinite(value)) scale = std::max(scale, std::abs(value));
  }
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (!agree(actual[i], expected[i], relative_tolerance * scale)) {
      FAIL() << "value " << i << " is " << actual[i] << ", which is " << actual[i] - expected[i] << " from "
             << expected[i] << "; allowed is " << relative_tolerance * scale;
    }
  }
}

void expect_close(const Outcome& actual, const Outcome& expected, double relative_tolerance) {
  ASSERT_EQ(actual.slots.size(), expected.slots.size());
  for (std::size_t slot = 0; slot < actual.slots.size(); ++slot) {
    SCOPED_TRACE(testing::Message() << "slot " << slot);
    expect_close(actual.slots[slot], expected.slots[slot], relative_tolerance);
  }
  ASSERT_EQ(actual.extents.size(), expected.extents.size());
  for (std::size_t i = 0; i < actual.extents.size(); ++i) {
    SCOPED_TRACE(testing::Message() << "watched value " << i);
    const auto ends = [&](const Outcome& outcome) {
      return std::array{outcome.extents[i].low, outcome.extents[i].high};
    };
    expect_close(ends(actual), ends(expected), relative_tolerance);
  }
}

}  // namespace

Grid trial_grid(int nx, int ny, bool periodic_x, bool periodic_y) {
  return {{-0.25, nx, periodic_x}, {0.125, ny, periodic_y}, 1.0 / std::max(nx, ny)};
}

double epsilon_of(Precision precision) {
  return precision == Precision::f32 ? std::numeric_limits<float>::epsilon()
                                     : std::numeric_limits<double>::epsilon();
}

SweepTrial::SweepTrial(const Grid& grid, Precision precision, int reach, int slot_count)
    : setup{grid, precision, reach} {
  for (int slot = 0; slot < slot_count; ++slot) initial.push_back(draw(grid.cell_count()));
  draw_walls();
}

std::vector<double> SweepTrial::draw(std::size_t count) {
  std::vector<double> values(count);
  for (double& value : values) value = std::uniform_real_distribution(-1.0, 1.0)(random_);
  return values;
}

void SweepTrial::draw_walls(int unknowns) {
  std::vector<Ghosts> drawn(unknowns, Ghosts{.width = setup.reach});
  for (int unknown = 0; unknown < unknowns; ++unknown) {
    Ghosts& ghosts = drawn[unknown];
    for (const Side side : all_sides) {
      if (setup.grid.along(normal_of(side)).periodic) continue;
      const std::size_t positions = setup.grid.along(tangent_of(side)).cells + 2 * ghosts.width;
      WallGhosts& wall = ghosts.walls[index_of(side)];
      wall = {random_() % 2 == 0 ? 1.0 : -1.0, draw(ghosts.width * positions)};
      if (unknown < std::ssize(responses)) wall.response = responses[unknown][index_of(side)];
      if (wall.response == nullptr) continue;
      wall.sign = 1;  // A response is a gradient.
      wall.response_scalars = draw(samples::response_scalars);
    }
  }
  walls = std::make_shared<const std::vector<Ghosts>>(std::move(drawn));
}

void SweepTrial::add_levels(int count, const Program& program, std::vector<double> scalars) {
  scalars_.push_back(std::move(scalars));
  for (int i = 0; i < count; ++i)
    levels.push_back({&program, scalars_.back(), walls, scrambled(levels.size())});
}

Outcome SweepTrial::run(const SweeperFactory& make, int depth) const {
  SweeperSetup deep = setup;
  deep.depth = depth;
  const auto sweeper = make(deep);
  for (const std::vector<double>& values : given) {
    const Plane plane = sweeper->make_plane();
    sweeper->write_rows(plane, 0, values);
    sweeper->keep(plane);
  }
  Slots slots(initial.size());
  for (std::size_t slot = 0; slot < slots.size(); ++slot) {
    if (initial[slot].empty()) continue;
    slots[slot] = sweeper->make_plane();
    sweeper->write_rows(slots[slot], 0, initial[slot]);
  }
  const Slots kept = slots;
  const SlotValues before = read_all(*sweeper, kept, setup.grid);
  const std::vector<Extent> extents = sweeper->advance(slots, levels);
  expect_identical({read_all(*sweeper, kept, setup.grid)}, {before});
  return {read_all(*sweeper, slots, setup.grid), extents};
}

void SweepTrial::expect_matches_reference(const Outcome& outcome, double roundings) const {
  expect_close(outcome, run(make_reference_sweeper), roundings * levels.size() * epsilon_of(setup.precision));
}

void expect_identical(const Outcome& a, const Outcome& b) { expect_close(a, b, 0); }

}  // namespace equipde
