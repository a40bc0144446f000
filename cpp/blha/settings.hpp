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
  // Throws Error for whatever cannot be honoured, since ignoring it could cost a factor.
  void apply(std::string_view line);

  std::shared_ptr<const Subprocess> make_subprocess(const Process& process) const;

  const std::string& answer_file() const { return answer_file_; }

 private:
  bool apply_normalisation(const std::string& key, const std::string& value);

  Options options_;
  std::string answer_file_;
  bool njet_dialect_ = false;
  std::optional<int> alpha_s_power_, alpha_power_, light_flavours_;
};

}  // namespace ampnn::blha
