// Turns vector code into x86-64 machine code for the System V calling convention.
#include <xbyak/xbyak.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "kernels/cpu/fusion/vector_code.hpp"

namespace equipde::cpu {
namespace {

using Kind = VectorOp::Kind;
using Xbyak::Xmm;

constexpr int none = -1;
constexpr std::size_t most_bytes_per_op = 128;

/// Allocates registers in one pass. When none is free, the value that is needed last gives way.
class Assembler : public Xbyak::CodeGenerator {
 public:
  Assembler(std::span<const VectorOp> code, int vector_bytes, int cell_bytes)
      : CodeGenerator(most_bytes_per_op * (code.size() + 32), Xbyak::DontSetProtectRWE),
        code_(code),
        vector_bytes_(vector_bytes),
        cell_bytes_(cell_bytes) {
    emit_function();  // to learn the size of the stack frame
    reset();
    emit_function();
    setProtectModeRE();
  }

 private:
  struct Value {
    std::vector<int> uses;  ///< The operations still to read it, with the next one last.
    int holder = none;      ///< Its register.
    int spill = none;       ///< Its place on the stack.
    bool is_hoisted = false;
  };

  void emit_function() {
    const std::array saved{rbx, rbp, r12, r13, r14, r15};
    for (const auto& reg : saved) push(reg);
    mov(rbp, rsp);
    sub(rsp, spill_count_ * vector_bytes_);
    and_(rsp, -vector_bytes_);
    prepare_values();

    Xbyak::Label loop;
    align(32);
    L(loop);
    for (int id = 0; id < std::ssize(code_); ++id) {
      if (!is_in_memory(id)) emit(id);
    }
    add(position_, vector_bytes_);
    cmp(position_, end_);
    jl(loop, T_NEAR);

    vzeroupper();
    mov(rsp, rbp);
    std::for_each(saved.rbegin(), saved.rend(), [&](const auto& reg) { pop(reg); });
    ret();
  }

  /// Finds the uses, and loads the first addresses and constants once for the whole loop.
  void prepare_values() {
    values_.assign(code_.size(), {});
    held_.assign(vector_bytes_ == 64 ? 32 : 16, none);
    spills_.clear();
    int row_count = 0;
    for (int id = static_cast<int>(code_.size()) - 1; id >= 0; --id) {
      const VectorOp& op = code_[id];
      for (const int operand : {op.a, op.b, op.c}) {
        if (operand != none) values_[operand].uses.push_back(id);
      }
      if (op.kind == Kind::load || op.kind == Kind::store) row_count = std::max(row_count, op.index + 1);
    }
    for (int row = 0; row < std::min<int>(row_count, addresses_.size()); ++row)
      mov(addresses_[row], qword[rows_ + 8 * row]);
    std::size_t hoisted = 0;
    for (int id = 0; id < std::ssize(code_) && hoisted < held_.size() * 3 / 8; ++id) {
      if (code_[id].kind != Kind::constant || values_[id].uses.empty()) continue;
      fetch(id, {});
      values_[id].is_hoisted = true;
      ++hoisted;
    }
  }

  [[nodiscard]] bool is_in_memory(int id) const {
    return code_[id].kind == Kind::load || code_[id].kind == Kind::constant;
  }
  [[nodiscard]] bool is_single() const { return cell_bytes_ == 4; }
  [[nodiscard]] Xmm vector(int number) const {
    return Xmm(number, vector_bytes_ == 64 ? Xbyak::Operand::ZMM : Xbyak::Operand::YMM, 8 * vector_bytes_);
  }

  Xbyak::Address cells(int row, int offset) {
    const bool is_at_hand = row < std::ssize(addresses_);
    if (!is_at_hand) mov(rax, qword[rows_ + 8 * row]);
    return ptr[(is_at_hand ? addresses_[row] : rax) + position_ + offset * cell_bytes_];
  }

  /// A register that holds none of the `kept` values.
  int vacant(std::span<const int> kept) {
    if (const auto free = std::ranges::find(held_, none); free != held_.end())
      return static_cast<int>(free - held_.begin());
    const int evicted = *std::ranges::max_element(held_, {}, [&](int id) {
      return values_[id].is_hoisted || std::ranges::count(kept, id) > 0 ? none : values_[id].uses.back();
    });
    Value& value = values_[evicted];
    if (!is_in_memory(evicted) && value.spill == none) {
      value.spill = static_cast<int>(std::ranges::find(spills_, false) - spills_.begin());
      spills_.resize(std::max<std::size_t>(spills_.size(), value.spill + 1));
      spills_[value.spill] = true;
      spill_count_ = std::max(spill_count_, value.spill + 1);
      vmovaps(ptr[rsp + value.spill * vector_bytes_], vector(value.holder));
    }
    held_[value.holder] = none;
    return std::exchange(value.holder, none);
  }

  Xmm hold(int id, int holder) {
    held_[holder] = id;
    return vector(values_[id].holder = holder);
  }

  Xmm fetch(int id, std::span<const int> kept) {
    if (id == none || values_[id].holder != none) return vector(id == none ? 0 : values_[id].holder);
    const Xmm to = hold(id, vacant(kept));
    const VectorOp& op = code_[id];
    if (op.kind == Kind::constant) {
      const Xbyak::Address from = ptr[constants_ + op.index * cell_bytes_];
      is_single() ? vbroadcastss(to, from)
                  : vbroadcastsd(Xbyak::Ymm(to.getIdx(), to.getKind(), to.getBit()), from);
    } else {
      vmovups(to, op.kind == Kind::load ? cells(op.index, op.offset)
                                        : ptr[rsp + values_[id].spill * vector_bytes_]);
    }
    return to;
  }

  /// Notes one use, and frees what the value held if that was its last.
  void use(int id) {
    if (id == none) return;
    Value& value = values_[id];
    value.uses.pop_back();
    if (!value.uses.empty() || value.is_hoisted) return;
    held_[std::exchange(value.holder, none)] = none;
    if (value.spill != none) spills_[value.spill] = false;
  }

  void emit(int id) {
    const VectorOp& op = code_[id];
    const std::array operands{op.a, op.b, op.c};
    const Xmm a = fetch(op.a, operands);
    const Xmm b = fetch(op.b, operands);
    const Xmm c = fetch(op.c, operands);
    for (const int operand : operands) use(operand);
    if (op.kind == Kind::store) return vmovups(cells(op.index, 0), a);
    const bool overwrites_c = op.c != none && held_[c.getIdx()] == none;
    emit_arithmetic(op, hold(id, overwrites_c ? c.getIdx() : vacant(operands)), a, b, c);
  }

  void emit_arithmetic(const VectorOp& op, const Xmm& to, const Xmm& a, const Xmm& b, const Xmm& c) {
    constexpr std::uint8_t equal = 0x00;
    constexpr std::uint8_t unordered = 0x03;
    constexpr std::uint8_t less = 0x11;
    constexpr std::uint8_t less_equal = 0x12;
    // clang-format off
    switch (op.kind) {
      case Kind::join: return valignd(to, b, a, op.offset * cell_bytes_ / 4);
      case Kind::add: return is_single() ? vaddps(to, a, b) : vaddpd(to, a, b);
      case Kind::subtract: return is_single() ? vsubps(to, a, b) : vsubpd(to, a, b);
      case Kind::multiply: return is_single() ? vmulps(to, a, b) : vmulpd(to, a, b);
      case Kind::divide: return is_single() ? vdivps(to, a, b) : vdivpd(to, a, b);
      case Kind::min: return is_single() ? vminps(to, a, b) : vminpd(to, a, b);
      case Kind::max: return is_single() ? vmaxps(to, a, b) : vmaxpd(to, a, b);
      case Kind::sqrt: return is_single() ? vsqrtps(to, a) : vsqrtpd(to, a);
      case Kind::bit_and: return vandps(to, a, b);
      case Kind::bit_and_not: return vandnps(to, a, b);
      case Kind::bit_or: return vorps(to, a, b);
      case Kind::bit_xor: return vxorps(to, a, b);
      case Kind::less: return emit_comparison(less, to, a, b);
      case Kind::less_equal: return emit_comparison(less_equal, to, a, b);
      case Kind::equal: return emit_comparison(equal, to, a, b);
      case Kind::unordered: return emit_comparison(unordered, to, a, b);
      default: return emit_mul_add(op.kind == Kind::neg_mul_add, to, a, b, c);
    }
    // clang-format on
  }

  void emit_comparison(std::uint8_t predicate, const Xmm& to, const Xmm& a, const Xmm& b) {
    if (vector_bytes_ == 32) return is_single() ? vcmpps(to, a, b, predicate) : vcmppd(to, a, b, predicate);
    is_single() ? vcmpps(k1, a, b, predicate) : vcmppd(k1, a, b, predicate);
    is_single() ? vpmovm2d(to, k1) : vpmovm2q(to, k1);
  }

  /// The instruction overwrites a factor (its form 213) or the addend (231).
  void emit_mul_add(bool negated, const Xmm& to, const Xmm& a, const Xmm& b, const Xmm& c) {
    if (to == a || to == b) {
      const Xmm& other = to == a ? b : a;
      if (negated) return is_single() ? vfnmadd213ps(to, other, c) : vfnmadd213pd(to, other, c);
      return is_single() ? vfmadd213ps(to, other, c) : vfmadd213pd(to, other, c);
    }
    if (to != c) vmovaps(to, c);
    if (negated) return is_single() ? vfnmadd231ps(to, a, b) : vfnmadd231pd(to, a, b);
    is_single() ? vfmadd231ps(to, a, b) : vfmadd231pd(to, a, b);
  }

  const Xbyak::Reg64 rows_ = rdi;
  const Xbyak::Reg64 constants_ = rsi;
  const Xbyak::Reg64 position_ = rdx;
  const Xbyak::Reg64 end_ = rcx;
  const std::array<Xbyak::Reg64, 9> addresses_{r8, r9, r10, r11, rbx, r12, r13, r14, r15};

  std::span<const VectorOp> code_;
  int vector_bytes_;
  int cell_bytes_;
  std::vector<Value> values_;
  std::vector<int> held_;     ///< The value in each register.
  std::vector<bool> spills_;  ///< Which places on the stack are taken.
  int spill_count_ = 0;
};

}  // namespace

bool can_assemble() {
  static const bool is_allowed = Xbyak::CodeGenerator(Xbyak::DEFAULT_MAX_CODE_SIZE, Xbyak::DontSetProtectRWE)
                                     .setProtectModeRE(/*throwException=*/false);
  return is_allowed;
}

VectorLoop assemble(std::span<const VectorOp> code, int vector_bytes, int cell_bytes) {
  const auto assembler = std::make_shared<Assembler>(code, vector_bytes, cell_bytes);
  return {assembler->getCode<decltype(VectorLoop::run)>(), assembler};
}

}  // namespace equipde::cpu
