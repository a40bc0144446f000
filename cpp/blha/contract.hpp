#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "blha/subprocess.hpp"

namespace ampnn::blha {

// ampnn's answer to an order file, or to a contract that is already signed.
struct Contract {
  // `constants` are those that the caller has set so far.
  Contract(std::string_view order, const Constants& constants);

  // By label: those of a contract, or else counted from 1.
  std::map<int, std::shared_ptr<const Subprocess>> subprocesses;
  std::string signed_text;
  std::string answer_file;  // where `Extra AnswerFile` asks for the signed text
  // Empty if every line was accepted. The error is the cause, prefixed with its line.
  std::string first_error, first_cause;
};

}  // namespace ampnn::blha
