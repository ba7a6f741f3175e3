package lightgbm_spark.persistence

import java.io.{EOFException, FileNotFoundException, IOException}
import java.util.UUID
import java.util.concurrent.{ArrayBlockingQueue, ThreadPoolExecutor, TimeUnit}

import scala.util.control.NonFatal

import lightgbm_spark.data.{Bins, SparkInternals}
import lightgbm_spark.loader.closing
import lightgbm_spark.plan.refuse
import lightgbm_spark.training.Checkpoint
import org.apache.commons.codec.digest.DigestUtils
import org.apache.commons.io.IOUtils
import org.apache.commons.lang3.StringUtils
import org.apache.hadoop.fs.{ChecksumException, Path}
import org.apache.spark.sql.SparkSession
import org.slf4j.LoggerFactory

/**
 * The checkpoints of one fit under `checkpointPath`. An object store has no atomic rename, so each
 * is a new file that proves by its digest that it is whole, and only then replaces the others.
 *
 * @param identity all that makes this fit the one it is
 */
private[lightgbm_spark] final class CheckpointFolder(
    path: String,
    identity: String,
    spark: SparkSession) {
  private val folder = new Path(path, "fit-" + DigestUtils.sha256Hex(identity).take(32))
  private val files = folder.getFileSystem(SparkInternals.hadoopConfiguration(spark))

  private val writer = new ThreadPoolExecutor(
    1,
    1,
    0,
    TimeUnit.SECONDS,
    new ArrayBlockingQueue[Runnable](1),
    new ThreadPoolExecutor.DiscardOldestPolicy)

  def newest(): Option[(Bins, Checkpoint)] =
    checkpoints.sortBy(_.getName).reverseIterator.map(read).collectFirst { case Some(whole) =>
      whole
    }

  /**
   * Returns at once, and drops any that is still waiting its turn. A store that is slow or fails
   * for a while should not hold up a fit, whose driver has the checkpoint too.
   */
  def write(bins: Bins, checkpoint: Checkpoint): Unit = writer.execute { () =>
    warning("could not be written") {
      val older = checkpoints
      val round = StringUtils.leftPad(checkpoint.rounds.size.toString, 10, '0')
      val file = new Path(folder, s"round-$round-${UUID.randomUUID()}.bin")
      closing(files.create(file, false))(_.write(CheckpointFormat.write(bins, checkpoint)))
      older.foreach(files.delete(_, false))
    }
  }

  /** Ends the writing, and its thread. */
  def awaitWrites(): Unit = {
    writer.shutdown()
    if (!writer.awaitTermination(10, TimeUnit.MINUTES)) writer.shutdownNow()
  }

  def delete(): Unit = warning("could not be deleted")(files.delete(folder, true))

  private def checkpoints: Seq[Path] =
    try files.listStatus(folder).map(_.getPath).filter(_.getName.startsWith("round-")).toList
    catch { case _: FileNotFoundException => Nil }

  private def read(file: Path): Option[(Bins, Checkpoint)] = {
    val whole =
      try CheckpointFormat.read(closing(files.open(file))(IOUtils.toByteArray), file.toString)
      catch { case _: ChecksumException | _: EOFException | _: FileNotFoundException => None }
    if (whole.isEmpty) CheckpointFolder.log.warn(s"Passing over $file, which is not whole.")
    whole
  }

  private def warning(what: String)(body: => Unit): Unit =
    try body
    catch {
      case NonFatal(failure) =>
        CheckpointFolder.log.warn(s"A checkpoint in $folder $what.", failure)
    }
}

private[lightgbm_spark] object CheckpointFolder {
  private val log = LoggerFactory.getLogger("lightgbm_spark")

  /** So that a wrong path fails before any row is read. */
  def requireWritable(path: String, spark: SparkSession): Unit =
    try {
      val trial = new Path(path, s"trial-${UUID.randomUUID()}")
      val files = trial.getFileSystem(SparkInternals.hadoopConfiguration(spark))
      files.create(trial, false).close()
      files.delete(trial, false)
    } catch {
      case failure @ (_: IOException | _: IllegalArgumentException) =>
        refuse(s"""checkpointPath="$path" cannot be written: ${failure.getMessage}""")
    }
}
