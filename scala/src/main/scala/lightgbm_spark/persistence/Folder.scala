package lightgbm_spark.persistence

import java.io.File
import java.nio.charset.StandardCharsets.{UTF_16, UTF_8}

import com.fasterxml.jackson.databind.JsonNode
import lightgbm_spark.data.SparkInternals
import lightgbm_spark.loader.closing
import lightgbm_spark.plan.refuse
import lightgbm_spark.scoring.ModelText
import org.apache.commons.io.IOUtils
import org.apache.hadoop.fs.{FileStatus, FileSystem, Path}
import org.apache.spark.sql.SparkSession

/** The files of one save, on any Hadoop file system. [[FolderWriter]] writes them. */
private[persistence] final class Folder private (val root: Path, spark: SparkSession) {
  def this(path: String, spark: SparkSession) = this(Storage.pathOf(path), spark)

  val files: FileSystem = root.getFileSystem(SparkInternals.hadoopConfiguration(spark))

  def path: String = root.toString
  def pathOf(name: String): Path = new Path(root, new Path(null, null, name))
  def child(name: String): Folder = new Folder(pathOf(name), spark)
  def has(name: String): Boolean = files.exists(pathOf(name))

  /** What lies directly in it, without the checksums that Hadoop keeps for local files. */
  def entries: Seq[FileStatus] =
    if (!files.exists(root)) Nil
    else
      Storage
        .withoutChecksums(files)
        .listStatus(root)
        .toList
        .filterNot(_.getPath.getName.endsWith(".crc"))

  def bytes(name: String): Array[Byte] = {
    if (!has(name)) refuse(s"$path is not a whole save: it has no $name.")
    contentOf(pathOf(name))
  }

  def read(name: String): String = new String(bytes(name), UTF_8)

  def startsWith(file: Path, text: String): Boolean = {
    val start = new Array[Byte](text.length)
    closing(Storage.withoutChecksums(files).open(file))(IOUtils.read(_, start))
    new String(start, UTF_8) == text
  }

  /** What Spark's writers, and ours, say of a saved stage. */
  def metadata: JsonNode = Json.parse(child("metadata").onlyText, s"The metadata of $path")

  /** The text of the file that this path or pattern names, or of the one part in that folder. */
  def onlyText: String = {
    val matches =
      if (files.exists(root)) Seq(files.getFileStatus(root))
      else Option(files.globStatus(root)).toSeq.flatMap(_.toSeq)
    if (matches.isEmpty) refuse(s"$path does not exist.")
    val found =
      if (matches.forall(_.isFile)) matches.map(_.getPath)
      else
        matches
          .flatMap(folder => files.listStatus(folder.getPath).toSeq)
          .filter(file => file.isFile && file.getLen > 0 && !Folder.isHidden(file))
          .map(_.getPath)
    val parts =
      Some(found.filter(_.getName.startsWith("part-"))).filter(_.nonEmpty).getOrElse(found)
    if (parts.size != 1)
      refuse(s"$path must be a file, or a folder with one file, but it has ${parts.size}.")
    val content = contentOf(parts.head)
    // Windows PowerShell writes UTF-16, with its mark.
    val isWide = content.take(2).toSet == Set(0xfe.toByte, 0xff.toByte)
    new String(content, if (isWide) UTF_16 else UTF_8)
  }

  private def contentOf(file: Path): Array[Byte] = {
    val size = files.getFileStatus(file).getLen
    ModelText.requireRoom(size, file.toString)
    val reader = if (file.getName.contains(":")) Storage.withoutChecksums(files) else files
    closing(reader.open(file))(IOUtils.toByteArray(_, size))
  }
}

private[persistence] object Folder {

  /** A path without a scheme would be one of the cluster's default file system. */
  def onThisMachine(path: String): String = new Path(new File(path).toURI).toString

  /** Spark's readers pass over these. */
  def isHidden(entry: FileStatus): Boolean = "_.".contains(entry.getPath.getName.head)
}
