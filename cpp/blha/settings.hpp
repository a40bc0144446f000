#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "blha/subprocess.hpp"

namespace ampnn::blha {

// The keyword lines of an order so far. They apply to the processes that follow.
class Settings {
 public:
  // With the constants that the caller has set so far.
  explicit Settings(const Constants& constants) { options_.constants = constants; }

  // Throws Error for whatever cannot be honoured, since ignoring it could cost a factor.
  void apply(std::string_view line);

  std::shared_ptr<const Subprocess> make_subprocess(const Process& process) const;

  const std::string& answer_file() const { return answer_file_; }

 private:
  bool apply_extra(const std::string& key, std::string_view rest);
  bool apply_normalisation(const std::string& key, const std::string& value);

  Options options_;
  std::string answer_file_;
  std::string amplitude_type_;  // empty if it is left to the process
  std::optional<int> alpha_s_power_, alpha_power_, light_flavours_;
};

}  // namespace ampnn::blha
