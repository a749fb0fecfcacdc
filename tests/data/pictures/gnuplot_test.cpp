#include "data/pictures/gnuplot.hpp"

#include <gmock/gmock.h>

#include "tests/support/temporary_folder.hpp"

namespace equipde {
namespace {

TEST(Gnuplot, TextArrivesUnchangedAndErrorsAreReported) {
  const testing::TemporaryFolder folder;
  const std::string text = R"(a.5 "b" 'c' `echo d` @e \n é)";
  EXPECT_THAT([&] { run_gnuplot("exit error " + gnuplot_text(text) + "\n", folder / "a.png"); },
              ::testing::ThrowsMessage<std::runtime_error>(::testing::EndsWith(text)));
}

}  // namespace
}  // namespace equipde
