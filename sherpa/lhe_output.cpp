#include "lhe_output.hpp"

#include <format>
#include <memory>
#include <sstream>
#include <string>

#include "SHERPA/Tools/Output_LHEF.H"

namespace ampnn::sherpa {
namespace {

constexpr const char* kDatum = "NNRecord";

// The file is a private member, and only an explicit instantiation may name one.
ATOOLS::Gzip_Stream& file_of(SHERPA::Output_LHEF& output);
template <auto kMember>
struct FileAccess {
  friend ATOOLS::Gzip_Stream& file_of(SHERPA::Output_LHEF& output) { return output.*kMember; }
};
template struct FileAccess<&SHERPA::Output_LHEF::m_outstream>;

class RecordingOutput final : public SHERPA::Output_Base {
 public:
  explicit RecordingOutput(SHERPA::Output_LHEF* inner)
      : Output_Base(inner->Name()), inner_(inner) {}

  void Header() override { inner_->Header(); }
  void Footer() override { inner_->Footer(); }
  void ChangeFile() override { inner_->ChangeFile(); }
  void SetXS(const double& value, const double& error) override { inner_->SetXS(value, error); }

  void Output(ATOOLS::Blob_List* blobs, double weight) override {
    std::ostream& file = *file_of(*inner_).stream();
    std::stringbuf event;
    std::streambuf* const own = file.rdbuf(&event);
    inner_->Output(blobs, weight);
    file.rdbuf(own);
    std::string text = event.str();
    ATOOLS::Blob& signal = *blobs->FindFirst(ATOOLS::btp::Signal_Process);
    file << text.insert(text.rfind("</event>"), signal[kDatum]->Get<std::string>());
  }

 private:
  std::unique_ptr<SHERPA::Output_LHEF> inner_;
};

}  // namespace

bool write_records_to_lhe(SHERPA::Output_Vector& outputs) {
  bool is_found = false;
  for (SHERPA::Output_Base*& output : outputs) {
    if (auto* lhe = dynamic_cast<SHERPA::Output_LHEF*>(output)) {
      output = new RecordingOutput(lhe);
      is_found = true;
    }
  }
  return is_found;
}

void set_lhe_record(ATOOLS::Blob& signal, std::span<const double> numbers) {
  std::string line = "#ampnn";
  for (const double number : numbers) line += std::format(" {}", number);
  signal.AddData(kDatum, new ATOOLS::Blob_Data<std::string>(line + "\n"));
}

}  // namespace ampnn::sherpa
