// The row program: one time level of one equation, as straight-line code that every device runs.
#pragma once

#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "kernels/curve.hpp"
#include "kernels/grid.hpp"
#include "kernels/overloaded.hpp"
#include "kernels/pointwise.hpp"
#include "kernels/stencil.hpp"

namespace equipde {

/// The result of the instruction at this index. Instructions refer to earlier ones only.
using ValueId = int;
/// An index into a level's scalars.
using ScalarId = int;

/// What a slot held before this level.
struct Input {
  int slot;
};

/// One of the level's scalars, the same in every cell.
struct Uniform {
  ScalarId scalar;
};

/// `Grid::centre`, rounded to the working precision.
struct Coordinate {
  Axis axis;
};

/// A plane that the sweeper was given to keep. It continues as its mirror image past a wall, so it may feed a
/// stencil at every level.
struct Given {
  int plane;
};

/// `random_fraction` of the level's key, this stream and the cell, which is folded back inside as for
/// `Given`.
struct RandomFraction {
  int stream;
};

/// The neighbour at (x + dx, y + dy), at most one cell away. Like a stencil, it reads ghosts.
struct Shift {
  ValueId source;
  int dx;
  int dy;
};

/// For a unary operation b == a.
struct Pointwise {
  Op op;
  ValueId a;
  ValueId b;
};

/// A curve's value at `source`, or its slope there. It is found in double precision, and then rounded.
struct Lookup {
  int curve;  ///< Index into `Program::curves`.
  ValueId source;
  bool slope = false;
};

/// base + (weight · stencil(source) + Σ terms), so that a whole heat step or Chebyshev stage is one
/// instruction.
struct Combine {
  static constexpr int max_terms = 3;

  struct Derivative {
    int stencil;  ///< Index into `Program::stencils`.
    ValueId source;
    ScalarId weight;
  };

  /// weight · value, or weight · (value - base), which keeps a uniform field exactly uniform.
  struct Term {
    ValueId value;
    ScalarId weight;
    bool from_base = false;
  };

  std::optional<ValueId> base;
  std::optional<Derivative> derivative;
  std::vector<Term> terms;
};

/// Inspect it with `match`, naming every kind, so that a new kind does not compile until it is handled.
using Instruction =
    std::variant<Input, Uniform, Coordinate, Given, RandomFraction, Shift, Pointwise, Lookup, Combine>;

/// Maps the planes in a list of slots to the next such list.
///
/// Slot f holds unknown f, and only those slots have ghost cells, so only they may feed a stencil. A value
/// that feeds a stencil and is not an input is computed past the walls too, from the ghosts.
struct Program {
  std::vector<Instruction> code;
  std::vector<Stencil> stencils;
  /// What each slot holds afterwards. An `Input` is handed on without a copy; none empties the slot.
  std::vector<std::optional<ValueId>> outputs;
  /// Values whose extents over the grid are reported.
  std::vector<ValueId> watched;
  std::vector<std::shared_ptr<const Curve>> curves;
};

/// A value that an instruction reads, up to `radius` cells away.
struct Operand {
  ValueId value;
  int radius;
};

[[nodiscard]] std::vector<Operand> operands(const Program& program, const Instruction& instruction);

/// The slot of an `Input`.
[[nodiscard]] std::optional<int> input_slot(const Instruction& instruction);

/// The plane of a `Given`.
[[nodiscard]] std::optional<int> given_plane(const Instruction& instruction);

/// For each value, how many cells beyond a region it is needed to give the outputs and watched values on that
/// region; -1 if it is not needed.
[[nodiscard]] std::vector<int> margins(const Program& program);

/// The largest margin: how far information travels in one level.
[[nodiscard]] int reach(const Program& program);

}  // namespace equipde
