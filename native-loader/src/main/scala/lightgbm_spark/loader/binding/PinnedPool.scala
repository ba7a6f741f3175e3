package lightgbm_spark.loader.binding

import com.sun.jna.Pointer

/**
 * Lends out pinned memory, which is on the host but which a GPU reads and writes at full speed. It
 * is slow to allocate, so it is reused. Any thread may borrow. Closing frees all, lent or not.
 */
private[lightgbm_spark] final class PinnedPool(library: LightGBM, gpu: Int) extends AutoCloseable {
  import library.{api, check}

  private var all, idle = List.empty[Loan]

  /** Closing a loan returns its memory to the pool. */
  final class Loan private[PinnedPool] (private[PinnedPool] val bytes: Long) extends AutoCloseable {
    private[binding] val memory: Pointer =
      library.create(api.LGBM_SparkPinnedAllocate(gpu, bytes, _))

    def write(values: Array[Byte], from: Int, count: Int): Unit =
      memory.write(0, values, from, count)

    override def close(): Unit = PinnedPool.this.synchronized(idle ::= this)
  }

  def borrow(bytes: Long): Loan = {
    val spare = synchronized {
      val found = idle.find(_.bytes >= bytes).orElse(idle.headOption)
      idle = idle.filterNot(found.contains)
      found
    }
    spare.filter(_.bytes >= bytes).getOrElse {
      spare.foreach(free)
      val loan = new Loan(java.lang.Long.highestOneBit(2 * bytes - 1 max 1))
      synchronized(all ::= loan)
      loan
    }
  }

  override def close(): Unit = synchronized {
    idle = Nil
    all.foreach(free)
  }

  private def free(loan: Loan): Unit = {
    synchronized { all = all.filterNot(_ eq loan) }
    check(api.LGBM_SparkPinnedFree(loan.memory))
  }
}
