package lightgbm_spark.persistence

import java.io.{FilterOutputStream, IOException}
import java.net.URI
import java.nio.file.Files
import java.util.concurrent.atomic.AtomicInteger

import lightgbm_spark.TestSpark.spark
import org.apache.commons.io.FileUtils
import org.apache.hadoop.fs.{FSDataOutputStream, Path, RawLocalFileSystem}
import org.apache.hadoop.util.Progressable

/** A volume that fails when it is told to. Its folder `mount` can be neither moved nor deleted. */
final class FailingFileSystem extends RawLocalFileSystem {
  import FailingFileSystem.{fails, openFiles}

  private def step(file: Path): Unit = if (fails(file)) throw new IOException("The disk is full.")

  override def getUri: URI = URI.create("failing:///")

  override def create(
      file: Path,
      overwrite: Boolean,
      buffer: Int,
      copies: Short,
      block: Long,
      progress: Progressable): FSDataOutputStream = {
    val opened = super.create(file, overwrite, buffer, copies, block, progress)
    openFiles.incrementAndGet()
    val filling = new FilterOutputStream(opened) {
      private lazy val checked = step(file)
      override def write(byte: Int): Unit = { checked; out.write(byte) }
      override def close(): Unit = { openFiles.decrementAndGet(); out.close() }
    }
    new FSDataOutputStream(filling, null)
  }

  override def rename(from: Path, to: Path): Boolean = {
    step(from)
    from.getName != "mount" && super.rename(from, to)
  }

  override def delete(path: Path, recursive: Boolean): Boolean =
    if (path.getName == "mount") throw new IOException("The device is busy.")
    else super.delete(path, recursive)
}

private object FailingFileSystem {
  val openFiles = new AtomicInteger
  @volatile var fails = (_: Path) => false

  /** Gives the path of a new volume. */
  def mounted(use: String => Unit): Unit = {
    spark.conf.set("fs.failing.impl", classOf[FailingFileSystem].getName)
    val folder = Files.createTempDirectory("volume")
    try use(s"failing://${Files.createDirectory(folder.resolve("mount"))}")
    finally {
      fails = _ => false
      FileUtils.deleteDirectory(folder.toFile)
    }
  }
}
