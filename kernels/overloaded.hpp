// Visitors of a variant that name every alternative, so that a new one does not compile until it is handled.
#pragma once

#include <concepts>
#include <utility>
#include <variant>

namespace equipde {

template <class... F>
struct Overloaded : F... {
  using F::operator()...;
};

template <class... F>
Overloaded(F...) -> Overloaded<F...>;

/// For a case that several alternatives share: `[](const OneOf<A, B> auto&) { ... }`.
template <class T, class... Alternatives>
concept OneOf = (std::same_as<T, Alternatives> || ...);

/// Calls the case that takes the variant's alternative, and converts what it returns to `Result`.
template <class Result = void, class Variant, class... Cases>
Result match(Variant&& variant, Cases... cases) {
  return std::visit<Result>(Overloaded{std::move(cases)...}, std::forward<Variant>(variant));
}

}  // namespace equipde
