package lightgbm_spark.storage

import java.util.UUID

import lightgbm_spark.util.{listed, refuse}
import org.apache.hadoop.fs.FileStatus
import org.apache.spark.sql.SparkSession

/** Reads and writes model text in Spark's text layout, as users' scripts look for `part-*`. */
private[lightgbm_spark] object NativeModelFile {
  private val Done = "_SUCCESS"

  def write(text: Array[Byte], path: String, overwrite: Boolean, spark: SparkSession): Unit = {
    val folder = new Folder(path, spark)
    val content =
      Seq(Done -> Array.emptyByteArray, s"part-00000-${UUID.randomUUID()}-c000.txt" -> text)
    new FolderWriter(folder).write(content, overwrite, "set overwrite to true")(earlierSave(folder))
  }

  def read(path: String, spark: SparkSession): String = {
    if (path.contains("\nTree=") || path.startsWith("tree\n"))
      refuse("This is a model's text, not a path. Call loadNativeModelFromString with it.")
    val folder = new Folder(path, spark)
    if (folder.has(SavedFormat.ModelTextFile))
      refuse(s"$path was written by save, and has Params too. Call load with it.")
    folder.onlyText
  }

  def isIn(folder: Folder): Boolean = folder.entries.exists(isModel(folder, _))

  private def isModel(folder: Folder, entry: FileStatus) =
    entry.isFile && Seq("version=", "num_class=").exists(key =>
      folder.startsWith(entry.getPath, s"tree\n$key"))

  /** Lists the files to overwrite. Hidden files and an empty volume's lost+found may stay. */
  private def earlierSave(folder: Folder): Seq[String] = {
    val shown =
      folder.entries.filterNot(own => Folder.isHidden(own) || own.getPath.getName == "lost+found")
    val (parts, others) = shown.partition { entry =>
      entry.getPath.getName.matches("part-[-0-9a-f]+(\\.txt)?") && entry.isFile &&
      (entry.getLen == 0 || isModel(folder, entry))
    }
    if (others.nonEmpty)
      refuse(
        s"${folder.path} holds ${listed(others.map(_.getPath.getName))}, which saveNativeModel " +
          "did not write. Choose a new or an empty folder.")
    parts.map(_.getPath.getName) ++ Seq(Done).filter(folder.has)
  }
}
