// Packs the cells of histograms into few bits, and adds packed cells to others.
//
// A job's cells are cut into runs. In a run, all sums of gradients get as many bits as the largest
// of them needs, and so do the sums of Hessians. The packed words start with a header for each run,
// and the runs' bits follow in any order.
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
  uint32_t first_word;  // Counted from the end of the headers.
  uint16_t g_bits, h_bits;
};

// The packed form of some cells, in words of 64 bits.
struct PackedCells {
  ListedCells listed;
  uint64_t* words;

  PORTABLE int RunsOfJob() const { return static_cast<int>(DivideUp(listed.count, kRunCells)); }
  PORTABLE int64_t Runs() const { return int64_t{listed.job_count} * RunsOfJob(); }
  PORTABLE int64_t MaxWords() const { return Runs() + 2 * listed.Size(); }

  // A job's last run may have fewer cells, and is padded with zeros that are not sent.
  PORTABLE int CellsOf(int64_t run) const {
    return Min(kRunCells, listed.count - Divide(run, RunsOfJob()).rest * kRunCells);
  }
  PORTABLE Sums At(int64_t run, int at) const {
    const Division place = Divide(run, RunsOfJob());
    return at < CellsOf(run) ? listed.At(place.quotient, place.rest * kRunCells + at) : Sums{};
  }
  PORTABLE int64_t WordsOf(int64_t run, RunHeader header) const {
    return DivideUp(CellsOf(run) * (header.g_bits + header.h_bits), 64);
  }

  PORTABLE RunHeader& Header(int64_t run) const { return reinterpret_cast<RunHeader*>(words)[run]; }
  PORTABLE uint64_t* Bits(RunHeader header) const { return words + Runs() + header.first_word; }
};

// A block packs a few runs of one message. All messages take one launch, since a wave has too few
// runs to fill a GPU, and several launches would each wait as long.
struct PackRuns {
  static constexpr int kRuns = kBlockThreads / kRunCells, kRunWords = 2 * kRunCells;
  struct Scratch {
    uint64_t g[kRuns][kRunCells], h[kRuns][kRunCells];
    RunHeader headers[kRuns];
  };

  const PackedCells* messages;
  int most_blocks;  // Of any message.
  int64_t* used;    // Counts each message's words after the headers, from 0.

  PORTABLE void operator()(int64_t index, Scratch& scratch) const {
    const Division place = Divide(index, most_blocks);
    const PackedCells packed = messages[place.quotient];
    const int64_t first_run = int64_t{place.rest} * kRuns;
    const int runs = static_cast<int>(Min<int64_t>(kRuns, packed.Runs() - first_run));
    if (runs <= 0) return;

    InStep(runs * kRunCells, [&](int thread) {
      const int run = thread / kRunCells, at = thread % kRunCells;
      const Sums cell = packed.At(first_run + run, at);
      scratch.g[run][at] = Zigzag(cell.g);
      scratch.h[run][at] = Zigzag(cell.h);
    });
    InStep(runs, [&](int run) {
      RunHeader header{0, WidthOf(scratch.g[run]), WidthOf(scratch.h[run])};
      const int64_t length = packed.WordsOf(first_run + run, header);
      header.first_word = static_cast<uint32_t>(AtomicAdd(used + place.quotient, length));
      packed.Header(first_run + run) = scratch.headers[run] = header;
    });
    ForEachInStep(runs * kRunWords, [&](int thread) {
      const int run = thread / kRunWords, word = thread % kRunWords;
      const RunHeader header = scratch.headers[run];
      if (word < packed.WordsOf(first_run + run, header))
        packed.Bits(header)[word] = WordOf(scratch.g[run], scratch.h[run], header, word);
    });
  }

  // Collects the bits of all codes that reach into one word of a run.
  static PORTABLE uint64_t WordOf(const uint64_t* g, const uint64_t* h, RunHeader header,
                                  int word) {
    const auto moved = [](uint64_t code, int by) -> uint64_t {
      if (by <= -64 || by >= 64) return 0;
      return by < 0 ? code >> -by : code << by;
    };
    const int bits = header.g_bits + header.h_bits;
    uint64_t result = 0;
    for (int at = 64 * word / bits; at < kRunCells && at * bits < 64 * (word + 1); ++at) {
      const int start = at * bits - 64 * word;
      result |= moved(g[at], start) | moved(h[at], start + header.g_bits);
    }
    return result;
  }

  // Moves the sign to the lowest bit, so that small negative numbers are small too.
  static PORTABLE uint64_t Zigzag(int64_t value) {
    return static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63);
  }
  static PORTABLE uint16_t WidthOf(const uint64_t* codes) {
    uint64_t all = 0;
    for (int at = 0; at < kRunCells; ++at) all |= codes[at];
    return static_cast<uint16_t>(all == 0 ? 0 : 64 - LeadingZeros(all));
  }
};

// A thread adds one cell of all messages to the histogram's own. The messages have the same cells,
// and lie one after the other, each with room for the most words.
struct AddPackedCells {
  PackedCells first;
  int messages;

  PORTABLE PackedCells Message(int at) const {
    return {first.listed, first.words + at * first.MaxWords()};
  }

  PORTABLE void operator()(int64_t index) const {
    const auto [job, at] = Divide(index, first.listed.count);
    Sums cell = first.listed.At(job, at);
    for (int message = 0; message < messages; ++message) {
      const PackedCells packed = Message(message);
      const RunHeader header = packed.Header(int64_t{job} * packed.RunsOfJob() + at / kRunCells);
      const int start = at % kRunCells * (header.g_bits + header.h_bits);
      cell.g += Read(packed.Bits(header), start, header.g_bits);
      cell.h += Read(packed.Bits(header), start + header.g_bits, header.h_bits);
    }
    first.listed.At(job, at) = cell;
  }

  static PORTABLE int64_t Read(const uint64_t* words, int start, int bits) {
    if (bits == 0) return 0;
    const int skipped = start % 64;
    uint64_t code = words[start / 64] >> skipped;
    if (skipped + bits > 64) code |= words[start / 64 + 1] << (64 - skipped);
    code &= ~uint64_t{0} >> (64 - bits);
    return static_cast<int64_t>(code >> 1 ^ (0 - (code & 1)));
  }
};

}  // namespace lightgbm_spark
