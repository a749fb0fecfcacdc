// Gives fixed data their true means over cells and wall faces, where values at centres would misrepresent
// them.
#pragma once

#include <optional>

#include "solver/equations/system.hpp"

namespace equipde {

/// Of a definition or an integrand, outside its derivatives. It is `written` itself if centres
/// serve. A cell's mean is over its part in the domain. All processes must call it together.
[[nodiscard]] Expr cell_means(Expr written, const System& system);

/// The same for a rate, as the mean of capacity times rate over the mean capacity, which conserves heat.
[[nodiscard]] Expr rate_with_cell_means(Expr written, const System& system);

/// The same for initial data, in which t is 0.
[[nodiscard]] Expr initial_cell_means(Expr written, const System& system);

/// A wall's data, with their means over its faces. For a gradient pass the `conductivity`: what must add up
/// is the flux, which is reckoned with that at the face's centre. A process may call it alone.
[[nodiscard]] Expr face_means(Expr written, std::optional<Expr> conductivity, Side side,
                              const System& system);

/// NaN where `region` is zero, which leaves that part out of its means.
[[nodiscard]] Expr only_within(std::optional<Expr> region, Expr profile);

/// The domain's formula, unless there is none or it is made of whole cells.
[[nodiscard]] std::optional<Expr> outline_of(const System& system);

/// Whether centres misrepresent a term of the profile, within the region. All processes must call it
/// together.
[[nodiscard]] bool needs_means(Expr profile, std::optional<Expr> region, const Block& block);

/// The rows of the whole grid that those of a block stand for.
[[nodiscard]] std::vector<int> whole_rows(const Grid& grid);

}  // namespace equipde
