package lightgbm_spark.persistence

import java.util.UUID

import org.apache.spark.sql.SparkSession

/** LightGBM's model text, laid out as Spark writes a text: users' scripts look for `part-*`. */
private[lightgbm_spark] object NativeModelFile {
  def write(text: String, path: String, overwrite: Boolean, spark: SparkSession): Unit =
    new Folder(path, spark).create(overwrite, "set overwrite to true") { folder =>
      folder.write(s"part-00000-${UUID.randomUUID()}-c000.txt", text)
      folder.write("_SUCCESS", "")
    }

  def read(path: String, spark: SparkSession): String = new Folder(path, spark).onlyText
}
