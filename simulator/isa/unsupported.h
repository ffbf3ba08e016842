// The simulator's refusal to guess.
#pragma once

#include <stdexcept>

namespace isa {

// A valid instruction that is not simulated, or no decoder to read it. what() is a sentence for the
// user, with the instruction's text.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace isa
