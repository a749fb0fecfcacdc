// Takes an expression apart into what varies within a cell and what does not.
#pragma once

#include <functional>
#include <vector>

#include "solver/expressions/tree.hpp"

namespace equipde {

/// Whether it is a formula in x and y alone, that varies and uses no file.
[[nodiscard]] bool is_profile(Expr value);

/// The terms of a sum, each with the constants that multiply it.
[[nodiscard]] std::vector<Expr> summands_of(Expr sum);

/// Writes `value` as a sum of profiles times factors that are constant in a cell (fields, derivatives, files
/// and time), and puts the `mean` of each profile in its place. Parts in which no profile changes keep their
/// form, and so does what cannot be separated, such as exp(x*u).
[[nodiscard]] Expr with_means(Expr value, const std::function<Expr(Expr profile)>& mean);

/// The product, cancelled in the terms that are divided by `factor`.
[[nodiscard]] Expr times(Expr value, Expr factor);

/// What divides a whole rate, or else its derivatives. Their product is the capacity.
[[nodiscard]] std::vector<Expr> divisors_of(Expr rate);

}  // namespace equipde
