package lightgbm_spark.persistence

import java.nio.charset.StandardCharsets.UTF_8

import lightgbm_spark.data.SparkInternals
import lightgbm_spark.loader.closing
import org.apache.commons.io.IOUtils
import org.apache.hadoop.fs.Path
import org.apache.spark.sql.SparkSession

/** The text files of one saved stage, on any Hadoop file system. */
private[persistence] final class Folder(val path: String, spark: SparkSession) {
  private val root = new Path(path)
  private val files = root.getFileSystem(SparkInternals.hadoopConfiguration(spark))

  def write(name: String, text: String): Unit =
    closing(files.create(new Path(root, name), false))(_.write(text.getBytes(UTF_8)))

  def read(name: String): String = {
    val file = new Path(root, name)
    if (!files.exists(file)) {
      throw new IllegalArgumentException(
        s"$path is not a whole save of lightgbm-spark: it has no $name.")
    }
    closing(files.open(file))(IOUtils.toString(_, UTF_8))
  }
}
