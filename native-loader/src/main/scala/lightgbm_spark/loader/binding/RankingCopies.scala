package lightgbm_spark.loader.binding

import java.io.IOException
import java.nio.file.Path

import scala.collection.mutable

import lightgbm_spark.util.{Platform, TempFolder, closing}

/**
 * A loaded library has one table of gains for NDCG, which every ranking Booster overwrites. So
 * rankers with other gains that run at once each get a copy of the library. Making them take turns
 * could deadlock two teams that share executors.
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

  /** @param gains the parameter `label_gain=...`, or nothing */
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

  /** LightGBM sizes them without a lock, so this goes ahead of workers that start together. */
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
