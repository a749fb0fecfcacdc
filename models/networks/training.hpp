// Training of the deep networks.
#pragma once

#include "models/training.hpp"

namespace equipde {

/// The part of `train` for se2-cnn and r2-cnn. The output doubles as the checkpoint.
Json train_deep_network(const Training& training);

}  // namespace equipde
