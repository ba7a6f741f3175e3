package lightgbm_spark.loader.binding

import java.nio.ByteBuffer

import com.sun.jna.{Function, Native, Pointer}

/** Runs the collectives of native code over a communicator, for the calling thread. */
private[lightgbm_spark] final class Collectives(
    val library: LightGBM,
    val communicator: Communicator)
    extends AutoCloseable {
  private val arena = new NativeArena
  private[binding] val hasFailed = arena.allocate(4)
  private var failure = Option.empty[Throwable]
  private var hasJoined = false
  private var initialScore = Option.empty[() => Double]
  private var voting = Option.empty[VotingWorkaround]
  private var scratch = NativeArena.malloc(0)
  private var scratchBytes = 0L
  hasFailed.setInt(0, 0)

  /**
   * Connects LightGBM's own learners to these collectives until `close`. Create the Datasets first,
   * or LightGBM would find bins from each worker's own rows.
   *
   * LightGBM starts a regression from the mean of the workers' initial scores, which it gathers
   * before anything else. If `scoreOfAllRows` is given, each worker answers with that instead.
   */
  def joinNetwork(scoreOfAllRows: Option[() => Double], votes: Option[VotingWorkaround]): Unit = {
    initialScore = scoreOfAllRows
    voting = votes
    library.check(
      library.api.LGBM_NetworkInitWithFunctions(
        communicator.size,
        communicator.rank,
        reduceScatter,
        allgather))
    hasJoined = true
  }

  /**
   * Runs native calls, and throws the failure of any collective within them in place of their
   * result. A collective cannot throw through LightGBM, which goes on with zeros.
   */
  def checked[A](calls: => A): A =
    try calls
    finally failure.foreach(throw _)

  override def close(): Unit = {
    if (hasJoined) library.check(library.api.LGBM_NetworkFree())
    Native.free(Pointer.nativeValue(scratch))
    arena.close()
  }

  // The callbacks are fields so that they stay alive while native code holds their addresses.
  private[binding] val allgather: AllgatherCallback = {
    (in, inSize, starts, sizes, _, out, outSize) =>
      def block(rank: Int) = view(out, starts.getInt(4L * rank), sizes.getInt(4L * rank))
      val all = view(out, 0, outSize)
      val ownVotes = voting.filter(_.isVoteIn(view(in, 0, inSize), workers = 1))
      recording(out, outSize) {
        initialScore match {
          case Some(compute) if inSize == 8 =>
            val score = compute()
            out.write(0, Array.fill(communicator.size)(score), 0, communicator.size)
          case _ =>
            // `in` may lie within `out`, where another worker's block belongs.
            block(communicator.rank).put(view(in, 0, inSize))
            communicator.exchange(_ => block(communicator.rank), (rank, _) => block(rank))
            ownVotes
              .filter(_.isVoteIn(all, communicator.size))
              .foreach(_.count(all, communicator.size))
        }
      }
      if (failure.nonEmpty) ownVotes.foreach(_.discardAll(all))
  }

  private[binding] val reduceScatter: ReduceScatterCallback = {
    (in, _, typeSize, starts, sizes, _, out, _, reducer) =>
      val ownSize = sizes.getInt(4L * communicator.rank)
      recording(out, ownSize) {
        def block(rank: Int) = view(in, starts.getInt(4L * rank), sizes.getInt(4L * rank))
        val stride = (ownSize + 63L) / 64 * 64
        reserve(stride * communicator.size)
        communicator.exchange(block, (rank, _) => view(scratch.share(stride * rank), 0, ownSize))
        view(out, 0, ownSize).put(block(communicator.rank))
        // `reducer` is a C++ reference to a function pointer.
        val reduce = Function.getFunction(reducer.getPointer(0))
        for (rank <- 0 until communicator.size if rank != communicator.rank && ownSize > 0) {
          reduce.invokeVoid(
            Array(scratch.share(stride * rank), out, Int.box(typeSize), Int.box(ownSize)))
        }
      }
  }

  /** Only our CUDA learner uses this one. native/collective/communicator.h describes it. */
  private[binding] val allToAll: AllToAllCallback = { (in, bounds, out, room) =>
    val starts = bounds.getIntArray(0, communicator.size + 1)
    recording(out, size = 0) {
      communicator.exchange(
        rank => view(in, starts(rank), starts(rank + 1) - starts(rank)),
        (rank, size) => view(out.share(rank.toLong * room), 0, size min room))
    }
  }

  private[binding] val watchNccl: WatchCallback = { (seconds, error) =>
    recording(out = null, size = 0)(communicator.watchNccl(seconds, Option(error)))
  }

  private def recording(out: Pointer, size: Int)(collective: => Unit): Unit = {
    try if (failure.isEmpty) collective
    catch { case error: Throwable => failure = Some(error) }
    initialScore = None
    if (failure.nonEmpty) {
      hasFailed.setInt(0, 1)
      if (size > 0) out.clear(size.toLong)
    }
  }

  private def reserve(bytes: Long): Unit = if (bytes > scratchBytes) {
    val larger = NativeArena.malloc(bytes)
    Native.free(Pointer.nativeValue(scratch))
    scratch = larger
    scratchBytes = bytes
  }

  private def view(memory: Pointer, start: Int, size: Int): ByteBuffer =
    if (size == 0) ByteBuffer.allocate(0) else memory.getByteBuffer(start.toLong, size.toLong)
}
