// Packs the cells of histograms into few bits, and adds packed cells to others.
//
// A job's cells are cut into runs. In a run, all sums of gradients get as many bits as the largest
// of them needs, and so do the sums of Hessians. A message has a head, then a header for each run,
// and then the runs' bits in any order.
#pragma once

#include "core/block.h"
#include "kernels/wave.h"

namespace lightgbm_spark {

constexpr int kRunCells = 64;

// Some cells of the histograms of some jobs, which the workers of a row split add up.
struct ListedCells {
  Sums* histograms;
  int cells_of_slot;
  const HistogramWave::Job* jobs;
  int job_count;
  const int* cells;
  int count;

  PORTABLE Sums& At(int job, int at) const {
    return histograms[int64_t{jobs[job].slot} * cells_of_slot + cells[at]];
  }
  PORTABLE int64_t Size() const { return int64_t{job_count} * count; }
};

struct RunHeader {
  uint32_t first_word;
  uint8_t g_bits, h_bits;
  bool has_signed_h;
  bool has_mask;  // Whether the first word marks the cells that follow. The others are empty.

  PORTABLE int CellBits() const { return g_bits + h_bits; }
};

// The message that holds some cells, in words of 64 bits.
struct PackedCells {
  // The words of the head: the message's length, whether any message of its sender is longer than
  // expected, and then the sender's counts.
  enum Head { kLength, kIsAnyLong, kCounts };

  ListedCells listed;
  uint64_t* words;
  int counts;

  PORTABLE int RunsOfJob() const { return static_cast<int>(DivideUp(listed.count, kRunCells)); }
  PORTABLE int64_t Runs() const { return int64_t{listed.job_count} * RunsOfJob(); }
  PORTABLE int HeadWords() const { return kCounts + counts; }
  PORTABLE int64_t MinWords() const { return HeadWords() + Runs(); }
  PORTABLE int64_t MaxWords() const { return MinWords() + 2 * listed.Size(); }

  // A job's last run may have fewer cells, and is padded with zeros that are not sent.
  PORTABLE int CellsOf(int64_t run) const {
    return Min(kRunCells, listed.count - Divide(run, RunsOfJob()).rest * kRunCells);
  }
  PORTABLE Sums At(int64_t run, int at) const {
    const Division place = Divide(run, RunsOfJob());
    return at < CellsOf(run) ? listed.At(place.quotient, place.rest * kRunCells + at) : Sums{};
  }
  PORTABLE RunHeader& Header(int64_t run) const {
    return reinterpret_cast<RunHeader*>(words + HeadWords())[run];
  }
};

struct OutgoingCells : PackedCells {
  int64_t expected_words;
};

// Runs for each message, before PackRuns.
struct StartMessages {
  const OutgoingCells* messages;

  PORTABLE void operator()(int64_t at) const {
    messages[at].words[PackedCells::kLength] = messages[at].MinWords();
    messages[at].words[PackedCells::kIsAnyLong] = 0;
  }
};

// A block packs a few runs of one message. All messages take one launch, since a wave has too few
// runs to fill a GPU, and several launches would each wait as long.
struct PackRuns {
  static constexpr int kRuns = kBlockThreads / kRunCells, kRunWords = 2 * kRunCells;
  struct Run {
    Sums cells[kRunCells];
    uint64_t g[kRunCells], h[kRunCells];  // The codes of the cells that are sent.
    RunHeader header;
    uint64_t mask;
    int sent, words;
  };
  struct Scratch {
    Run runs[kRuns];
  };

  const OutgoingCells* messages;
  int message_count;
  int most_blocks;  // Of any message, and at least 1.
  const int* counts;

  PORTABLE void operator()(int64_t index, Scratch& scratch) const {
    const Division place = Divide(index, most_blocks);
    const OutgoingCells packed = messages[place.quotient];
    if (place.rest == 0)
      ForEachInStep(packed.counts,
                    [&](int at) { packed.words[PackedCells::kCounts + at] = counts[at]; });
    const int64_t first_run = int64_t{place.rest} * kRuns;
    const int runs = static_cast<int>(Min<int64_t>(kRuns, packed.Runs() - first_run));
    if (runs <= 0) return;

    InStep(runs * kRunCells, [&](int thread) {
      const int run = thread / kRunCells, at = thread % kRunCells;
      scratch.runs[run].cells[at] = packed.At(first_run + run, at);
    });
    InStep(runs, [&](int at) {
      Run& run = scratch.runs[at];
      ChooseForm(packed.CellsOf(first_run + at), &run);
      run.header.first_word = Claim(packed, run.words);
      packed.Header(first_run + at) = run.header;
    });
    InStep(runs * kRunCells, [&](int thread) {
      Run& run = scratch.runs[thread / kRunCells];
      const int at = thread % kRunCells;
      if (!(run.mask >> at & 1)) return;
      const Sums cell = run.cells[at];
      const int to = OnesBelow(run.mask, at);
      run.g[to] = Zigzag(cell.g);
      run.h[to] = run.header.has_signed_h ? Zigzag(cell.h) : cell.h;
    });
    ForEachInStep(runs * kRunWords, [&](int thread) {
      const Run& run = scratch.runs[thread / kRunWords];
      const int word = thread % kRunWords, of_codes = word - run.header.has_mask;
      if (word < run.words)
        packed.words[run.header.first_word + word] =
            of_codes < 0 ? run.mask : WordOf(run, of_codes);
    });
  }

  // Small nodes and sparse features have many empty cells, which a mask leaves out.
  static PORTABLE void ChooseForm(int cells, Run* run) {
    uint64_t all_g = 0, all_h = 0, filled = 0;
    for (int at = 0; at < kRunCells; ++at) {
      const Sums cell = run->cells[at];
      all_g |= Zigzag(cell.g);
      all_h |= Zigzag(cell.h);
      filled |= uint64_t{(cell.g | cell.h) != 0} << at;
    }
    const bool has_signed_h = all_h & 1;
    RunHeader header{0, WidthOf(all_g), WidthOf(has_signed_h ? all_h : all_h >> 1), has_signed_h,
                     false};
    header.has_mask = (cells - CountOnes(filled)) * header.CellBits() > 64;
    run->header = header;
    run->mask = header.has_mask ? filled : ~uint64_t{0} >> (64 - cells);
    run->sent = CountOnes(run->mask);
    run->words = header.has_mask + static_cast<int>(DivideUp(run->sent * header.CellBits(), 64));
  }

  // Lengthens a message, and returns the first of its new words.
  PORTABLE uint32_t Claim(const OutgoingCells& packed, int64_t words) const {
    const int64_t first =
        AtomicAdd(reinterpret_cast<int64_t*>(packed.words + PackedCells::kLength), words);
    if (first <= packed.expected_words && packed.expected_words < first + words) {
      for (int at = 0; at < message_count; ++at)
        AtomicMax(messages[at].words + PackedCells::kIsAnyLong, 1);
    }
    return static_cast<uint32_t>(first);
  }

  // Collects the bits of all codes that reach into one word of a run.
  static PORTABLE uint64_t WordOf(const Run& run, int word) {
    const auto moved = [](uint64_t code, int by) -> uint64_t {
      if (by <= -64 || by >= 64) return 0;
      return by < 0 ? code >> -by : code << by;
    };
    const int bits = run.header.CellBits();
    uint64_t result = 0;
    for (int at = 64 * word / bits; at < run.sent && at * bits < 64 * (word + 1); ++at) {
      const int start = at * bits - 64 * word;
      result |= moved(run.g[at], start) | moved(run.h[at], start + run.header.g_bits);
    }
    return result;
  }

  // Moves the sign to the lowest bit, so that small negative numbers are small too.
  static PORTABLE uint64_t Zigzag(int64_t value) {
    return static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63);
  }
  static PORTABLE uint8_t WidthOf(uint64_t code) {
    return static_cast<uint8_t>(code == 0 ? 0 : 64 - LeadingZeros(code));
  }
};

// A thread adds one cell of all messages to the histogram's own. The messages have the same cells,
// and lie one after the other, each with room for the most words. Further threads add up the
// counts.
struct AddPackedCells {
  PackedCells first;
  int messages;
  const int* own_counts;
  int64_t* all_counts;

  PORTABLE int64_t Threads() const { return first.listed.Size() + first.counts; }
  PORTABLE PackedCells Message(int at) const {
    return {first.listed, first.words + at * first.MaxWords(), first.counts};
  }

  PORTABLE void operator()(int64_t index) const {
    if (index >= first.listed.Size()) return AddCount(index - first.listed.Size());
    const auto [job, at] = Divide(index, first.listed.count);
    Sums cell = first.listed.At(job, at);
    for (int message = 0; message < messages; ++message) {
      const PackedCells packed = Message(message);
      const RunHeader header = packed.Header(int64_t{job} * packed.RunsOfJob() + at / kRunCells);
      cell = cell + CellOf(header, packed.words + header.first_word, at % kRunCells);
    }
    first.listed.At(job, at) = cell;
  }

  PORTABLE void AddCount(int64_t at) const {
    int64_t sum = own_counts[at];
    for (int message = 0; message < messages; ++message)
      sum += static_cast<int64_t>(Message(message).words[PackedCells::kCounts + at]);
    all_counts[at] = sum;
  }

  static PORTABLE Sums CellOf(RunHeader header, const uint64_t* words, int at) {
    if (header.has_mask) {
      const uint64_t mask = *words++;
      if (!(mask >> at & 1)) return {};
      at = OnesBelow(mask, at);
    }
    const uint64_t g = Read(words, at * header.CellBits(), header.g_bits);
    const uint64_t h = Read(words, at * header.CellBits() + header.g_bits, header.h_bits);
    return {FromZigzag(g), header.has_signed_h ? FromZigzag(h) : static_cast<int64_t>(h)};
  }

  static PORTABLE uint64_t Read(const uint64_t* words, int start, int bits) {
    if (bits == 0) return 0;
    const int skipped = start % 64;
    uint64_t code = words[start / 64] >> skipped;
    if (skipped + bits > 64) code |= words[start / 64 + 1] << (64 - skipped);
    return code & ~uint64_t{0} >> (64 - bits);
  }
  static PORTABLE int64_t FromZigzag(uint64_t code) {
    return static_cast<int64_t>(code >> 1 ^ (0 - (code & 1)));
  }
};

// Runs for each word of the heads of the outgoing messages, and then of the incoming ones.
struct CopyHeads {
  const OutgoingCells* outgoing;
  AddPackedCells incoming;
  uint64_t* heads;

  PORTABLE void operator()(int64_t index) const {
    const auto [message, at] = Divide(index, incoming.first.HeadWords());
    heads[index] = message < incoming.messages
                       ? outgoing[message].words[at]
                       : incoming.Message(message - incoming.messages).words[at];
  }
};

}  // namespace lightgbm_spark
