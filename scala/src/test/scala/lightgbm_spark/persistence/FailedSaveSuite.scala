package lightgbm_spark.persistence

import java.io.IOException
import java.net.URI
import java.nio.file.Files
import java.util.concurrent.atomic.AtomicInteger

import scala.util.Try

import lightgbm_spark.LightGBMRegressionModel
import lightgbm_spark.TestSpark.spark
import org.apache.commons.io.FileUtils
import org.apache.hadoop.fs.{FSDataOutputStream, Path, RawLocalFileSystem}
import org.apache.hadoop.util.Progressable
import org.scalatest.funsuite.AnyFunSuite

class FailedSaveSuite extends AnyFunSuite {
  test("whichever step of a save fails, the old model stays and nothing else does") {
    spark.conf.set("fs.failing.impl", classOf[FailingFileSystem].getName)
    def saved(format: Int) =
      LightGBMRegressionModel.load(s"../tests/saved/format-$format/RegressionModel")
    val (old, next) = (saved(1), saved(2))
    val folder = Files.createTempDirectory("saves").toFile
    val path = s"failing://$folder/model"
    try {
      old.save(path)
      val steps = Iterator.from(1).indexWhere { step =>
        FailingFileSystem.stepsLeft.set(step)
        val isSaved = Try(next.write.overwrite().save(path)).isSuccess
        assert(LightGBMRegressionModel.load(path).uid == (if (isSaved) next else old).uid)
        assert(folder.list().toList == List("model"))
        isSaved
      }
      assert(steps == 5, "three files and two renames")
    } finally FileUtils.deleteDirectory(folder)
  }
}

final class FailingFileSystem extends RawLocalFileSystem {
  private def step(): Unit =
    if (FailingFileSystem.stepsLeft.decrementAndGet() == 0)
      throw new IOException("The disk is full.")

  override def getUri: URI = URI.create("failing:///")

  override def create(
      file: Path,
      overwrite: Boolean,
      buffer: Int,
      copies: Short,
      block: Long,
      progress: Progressable): FSDataOutputStream = {
    step()
    super.create(file, overwrite, buffer, copies, block, progress)
  }

  override def rename(from: Path, to: Path): Boolean = {
    step()
    super.rename(from, to)
  }
}

private object FailingFileSystem {
  val stepsLeft = new AtomicInteger
}
