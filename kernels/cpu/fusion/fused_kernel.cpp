#include "kernels/cpu/fusion/fused_kernel.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <utility>

namespace equipde::cpu {
namespace {

using Kind = VectorOp::Kind;

/// A taller loop is used while it needs no more row addresses and operations than these.
constexpr std::size_t most_rows = 16;
constexpr std::size_t most_tall_ops = 400;

template <class Items>
int place_in(Items& items, const typename Items::value_type& item) {
  const auto place = static_cast<int>(std::ranges::find(items, item) - items.begin());
  if (place == std::ssize(items)) items.push_back(item);
  return place;
}

}  // namespace

bool can_fuse(const Step& step) {
  if (assembled_vector_bytes() == 0 || !can_assemble()) return false;
  return match<bool>(
      step.instruction,
      [](const OneOf<Input, Coordinate, Given, RandomFraction, Lookup> auto&) { return false; },
      [](const OneOf<Uniform, Shift> auto&) { return true; },
      [](const Pointwise& pointwise) { return traits_of(pointwise.op).fuses; },
      [&](const Combine&) { return step.stencil == nullptr || step.stencil->radius() == 1; });
}

/// Writes the vector code of one loop. Equal operations are written once.
template <class T>
class FusedKernel<T>::Writer {
 public:
  Writer(FusedKernel& kernel, std::span<const Step> steps, const std::vector<bool>& inlined)
      : kernel_(kernel), steps_(steps), inlined_(inlined) {}

  void write(ValueId root, int height) {
    for (row_ = 0; row_ < height; ++row_) {
      values_.clear();
      const int result = compute(steps_[root]);
      const int table = static_cast<int>(kernel_.reads_.size());
      code.push_back({.kind = Kind::store, .a = result, .index = place_in(rows, {table, row_})});
    }
  }

  std::vector<VectorOp> code;
  std::vector<Row> rows;

 private:
  int emit(const VectorOp& op) {
    const auto [entry, is_new] = written_.try_emplace(op, static_cast<int>(code.size()));
    if (is_new) code.push_back(op);
    return entry->second;
  }

  int add(int a, int b) { return emit({Kind::add, a, b}); }
  int subtract(int a, int b) { return emit({Kind::subtract, a, b}); }
  int mul_add(int a, int b, int c) { return emit({Kind::mul_add, a, b, c}); }
  int constant(const Constant& value) {
    return emit({.kind = Kind::constant, .index = place_in(kernel_.constants_, value)});
  }
  int number(double value) { return constant({-1, value}); }
  int scalar(ScalarId id) { return constant({id, 0}); }
  int second_difference(int before, int centre, int after) {
    const int rise = subtract(after, centre);
    return subtract(rise, subtract(centre, before));
  }

  int cell(ValueId source, int dx, int dy) {
    std::vector<Operand>& reads = kernel_.reads_;
    const auto table = static_cast<int>(std::ranges::find(reads, source, &Operand::value) - reads.begin());
    if (table == std::ssize(reads)) reads.push_back({source, 0});
    if (dx != 0 || dy != 0) reads[table].radius = 1;
    const int row = place_in(rows, {table, row_ + dy});
    const auto load = [&](int offset) { return emit({.kind = Kind::load, .index = row, .offset = offset}); };
    if (dx == 0 || kernel_.vector_bytes_ < line_bytes) return load(dx);
    constexpr int lanes = line_cells<T>;  // As in `RowWindow`.
    const int first = dx < 0 ? -lanes : 0;
    return emit({.kind = Kind::join, .a = load(first), .b = load(first + lanes), .offset = dx - first});
  }

  int value(ValueId id) {
    if (!inlined_[id]) return cell(id, 0, 0);
    if (const auto found = values_.find(id); found != values_.end()) return found->second;
    const int result = compute(steps_[id]);
    return values_[id] = result;
  }

  int compute(const Step& step) {
    return match<int>(
        step.instruction, [&](const Uniform& uniform) { return scalar(uniform.scalar); },
        [&](const Shift& shift) { return cell(shift.source, shift.dx, shift.dy); },
        [&](const Combine& combine) { return combined(combine, step.stencil); },
        [&](const Pointwise& pointwise) {
          const int first = value(pointwise.a);
          return applied(pointwise.op, first, value(pointwise.b));
        },
        [](const OneOf<Input, Coordinate, Given, RandomFraction, Lookup> auto&) -> int {
          throw std::logic_error("an instruction that does not fuse was inlined");
        });
  }

  int applied(Op op, int a, int b) {
    const auto one_if = [&](Kind comparison) {
      return emit({Kind::bit_and, emit({comparison, a, b}), number(1)});
    };
    const auto or_nan = [&](int result) {
      return emit({Kind::bit_or, result, emit({Kind::unordered, a, a})});
    };
    // clang-format off
    switch (op) {
      case Op::add: return add(a, b);
      case Op::subtract: return subtract(a, b);
      case Op::multiply: return emit({Kind::multiply, a, b});
      case Op::divide: return emit({Kind::divide, a, b});
      case Op::min: return or_nan(emit({Kind::min, a, b}));
      case Op::max: return or_nan(emit({Kind::max, a, b}));
      case Op::less: return one_if(Kind::less);
      case Op::less_equal: return one_if(Kind::less_equal);
      case Op::equal: return one_if(Kind::equal);
      case Op::gate: return or_nan(emit({Kind::bit_and_not, emit({Kind::equal, a, number(0)}), b}));
      case Op::negate: return emit({Kind::bit_xor, sign_bit(), a});
      case Op::abs: return emit({Kind::bit_and_not, sign_bit(), a});
      case Op::sqrt: return emit({Kind::sqrt, a});
      default: throw std::logic_error("an operation is said to fuse, and has no vector code");
    }
    // clang-format on
  }

  /// It has a key of its own, since -0 equals 0.
  int sign_bit() { return constant({-2, -0.0}); }

  /// As `Epilogue`.
  int combined(const Combine& combine, const Stencil* stencil) {
    std::optional<int> sum;
    const auto gather = [&](ScalarId weight, int term) {
      sum = sum ? mul_add(scalar(weight), term, *sum) : emit({Kind::multiply, scalar(weight), term});
    };
    if (combine.base && combine.terms.size() + (stencil != nullptr ? 1 : 0) == 1 &&
        (stencil != nullptr || !combine.terms[0].from_base)) {
      const int term = stencil != nullptr ? derivative(combine, *stencil) : value(combine.terms[0].value);
      return mul_add(scalar(stencil != nullptr ? combine.derivative->weight : combine.terms[0].weight), term,
                     value(*combine.base));
    }
    if (stencil != nullptr) gather(combine.derivative->weight, derivative(combine, *stencil));
    for (const auto& [id, weight, from_base] : combine.terms)
      gather(weight, from_base && combine.base ? subtract(value(id), value(*combine.base)) : value(id));
    if (!combine.base) return sum ? *sum : number(0);
    return sum ? add(value(*combine.base), *sum) : value(*combine.base);
  }

  int derivative(const Combine& combine, const Stencil& stencil) {
    const ValueId source = combine.derivative->source;
    if (is_small_laplacian(stencil)) return laplacian(source, stencil, combine.base == source);
    const auto difference = [&](Parity parity, auto at) {
      return parity == Parity::odd ? subtract(at(1), at(-1)) : second_difference(at(-1), at(0), at(1));
    };
    const auto along_x = [&](int span, int dy) {
      return span == 0 ? cell(source, 0, dy)
                       : difference(stencil.parity_x(), [&](int dx) { return cell(source, dx, dy); });
    };
    std::optional<int> sum;
    for (const auto& [i, j] : {std::pair{1, 0}, {0, 1}, {1, 1}}) {
      const double weight = stencil.difference_weight(i, j);
      if (weight == 0) continue;
      const int term =
          j == 0 ? along_x(i, 0)
                 : difference(stencil.parity_y(), [&, span = i](int dy) { return along_x(span, dy); });
      sum = sum           ? mul_add(number(weight), term, *sum)
            : weight == 1 ? term
                          : emit({Kind::multiply, number(weight), term});
    }
    return sum ? *sum : number(0);
  }

  /// As `small_laplacian_rows`.
  int laplacian(ValueId source, const Stencil& stencil, bool is_euler_step) {
    const auto at = [&](int dx, int dy) { return cell(source, dx, dy); };
    if (is_euler_step && stencil.is_cross()) {
      const int neighbours = add(add(at(-1, 0), at(1, 0)), add(at(0, -1), at(0, 1)));
      return emit({Kind::neg_mul_add, number(4), at(0, 0), neighbours});
    }
    const auto across = [&](int dy) { return second_difference(at(-1, dy), at(0, dy), at(1, dy)); };
    const auto blended = [&](int dy) {
      return stencil.is_cross() ? at(0, dy) : mul_add(number(stencil.weight(1, 1)), across(dy), at(0, dy));
    };
    return add(across(0), second_difference(blended(-1), blended(0), blended(1)));
  }

  FusedKernel& kernel_;
  std::span<const Step> steps_;
  const std::vector<bool>& inlined_;
  int row_ = 0;
  std::map<ValueId, int> values_;  ///< On the present row.
  std::map<VectorOp, int> written_;
};

template <class T>
FusedKernel<T>::FusedKernel(std::span<const Step> steps, ValueId root, const std::vector<bool>& inlined)
    : vector_bytes_(assembled_vector_bytes()) {
  for (const int height : {4, 2, 1}) {
    if (height == 2 && !loops_.empty()) continue;
    Writer writer(*this, steps, inlined);
    writer.write(root, height);
    if (height > 1 && (writer.rows.size() > most_rows || writer.code.size() > most_tall_ops)) continue;
    loops_.push_back({height, std::move(writer.rows), assemble(writer.code, vector_bytes_, sizeof(T))});
  }
}

template <class T>
void FusedKernel<T>::run(std::span<const Rows<T>> tables, int count, int begin, int end,
                         std::span<const double> scalars, Scratch& scratch) const {
  scratch.constants.resize(constants_.size());
  std::ranges::transform(constants_, scratch.constants.begin(), [&](const Constant& constant) {
    return static_cast<T>(constant.scalar >= 0 ? scalars[constant.scalar] : constant.value);
  });
  constexpr std::ptrdiff_t cell_bytes = sizeof(T);
  int first = 0;
  for (const auto& [height, rows, code] : loops_) {
    scratch.rows.resize(std::max(scratch.rows.size(), rows.size()));
    for (; first + height <= count; first += height) {
      std::ranges::transform(rows, scratch.rows.begin(),
                             [&](Row row) { return tables[row.table][first + row.offset]; });
      code.run(scratch.rows.data(), scratch.constants.data(), begin * cell_bytes & -vector_bytes_,
               end * cell_bytes);
    }
  }
}

template class FusedKernel<float>;
template class FusedKernel<double>;

}  // namespace equipde::cpu
