package lightgbm_spark.loader.binding

import java.io.IOException
import java.nio.file.Path

import scala.collection.mutable

import lightgbm_spark.util.{Platform, TempFolder, closing}

/**
 * Gives concurrent rankers with different label gains separate copies of the library. A loaded
 * library has one table of NDCG gains, which every ranking Booster overwrites. Making the rankers
 * take turns could deadlock two fits that share executors.
 */
private[lightgbm_spark] final class RankingCopies(original: LightGBM, path: Path) {
  private final class Copy(val library: LightGBM) {
    var gains = ""
    var users = 0
  }

  final class Lease private[RankingCopies] (val library: LightGBM, release: () => Unit)
      extends AutoCloseable {
    override def close(): Unit = release()
  }

  private val copies = mutable.Buffer(new Copy(original))

  /** Reserves a copy for these gains. `gains` is the parameter `label_gain=...`, or empty. */
  def lease(gains: String): Lease = synchronized {
    val copy = copies.find(own => own.users > 0 && own.gains == gains).getOrElse {
      val idle = copies.find(_.users == 0).getOrElse((copies += new Copy(loadAgain())).last)
      fillTables(idle.library, gains)
      idle.gains = gains
      idle
    }
    copy.users += 1
    new Lease(copy.library, () => synchronized(copy.users -= 1))
  }

  private def loadAgain(): LightGBM =
    try
      new LightGBM(TempFolder.holding(Seq(Platform.current.libraryName -> path.toUri.toURL)).head)
    catch {
      case error @ (_: IOException | _: UnsatisfiedLinkError) =>
        throw new NativeError(
          s"A ranker with another labelGain is running, and no copy of $path loads: $error")
    }

  /**
   * Makes LightGBM fill its gain tables, by creating a tiny ranker. It sizes them without a lock,
   * so this must happen before workers that start together create their Boosters.
   */
  private def fillTables(library: LightGBM, gains: String): Unit = {
    val params = s"objective=lambdarank verbosity=-1 $gains"
    closing(new ColumnSample(1, columns = 1)) { sample =>
      closing(NativeDataset.fromSample(library, sample, 1, 1, params)) { dataset =>
        dataset.setQuerySizes(Array(1))
        dataset.finish()
        new NativeBooster(dataset, params).close()
      }
    }
  }
}
