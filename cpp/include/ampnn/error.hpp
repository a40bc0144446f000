#pragma once

#include <stdexcept>

namespace ampnn {

// A fault in the caller's input or installation. The message names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace ampnn
