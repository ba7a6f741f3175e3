package lightgbm_spark.storage

import java.io.{File, InputStream}
import java.nio.charset.StandardCharsets.UTF_8

import com.fasterxml.jackson.databind.JsonNode
import lightgbm_spark.model.ModelText
import lightgbm_spark.shim.SparkInternals
import lightgbm_spark.util.{Json, closing, refuse}
import org.apache.commons.io.IOUtils
import org.apache.commons.io.input.XmlStreamReader
import org.apache.hadoop.fs.{FileStatus, FileSystem, Path}
import org.apache.spark.sql.SparkSession

/** Reads the files of one save, on any Hadoop file system. [[FolderWriter]] writes them. */
private[lightgbm_spark] final class Folder private (val root: Path, spark: SparkSession) {
  def this(path: String, spark: SparkSession) = this(FileSystems.pathOf(path), spark)

  val files: FileSystem = root.getFileSystem(SparkInternals.hadoopConfiguration(spark))

  def path: String = root.toString
  def pathOf(name: String): Path = new Path(root, new Path(null, null, name))
  def child(name: String): Folder = new Folder(pathOf(name), spark)
  def has(name: String): Boolean = files.exists(pathOf(name))

  /** Lists the folder's direct entries, without the checksum files that Hadoop keeps locally. */
  def entries: Seq[FileStatus] =
    if (!files.exists(root)) Nil
    else
      FileSystems
        .withoutChecksums(files)
        .listStatus(root)
        .toList
        .filterNot(_.getPath.getName.endsWith(".crc"))

  def bytes(name: String): Array[Byte] = {
    if (!has(name)) refuse(s"$path is not a whole save: it has no $name.")
    opened(pathOf(name))(IOUtils.toByteArray(_, _))
  }

  def read(name: String): String = new String(bytes(name), UTF_8)

  def startsWith(file: Path, text: String): Boolean = {
    val start = new Array[Byte](text.length)
    closing(FileSystems.withoutChecksums(files).open(file))(IOUtils.read(_, start))
    new String(start, UTF_8) == text
  }

  /** Reads the metadata that Spark's writers, and ours, save with a pipeline stage. */
  def metadata: JsonNode = Json.parse(child("metadata").onlyText, s"The metadata of $path")

  /** Reads the one file that this path or pattern names, or the one part file in that folder. */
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
    // This reader honours a byte-order mark, since Windows PowerShell writes UTF-16 with one.
    opened(parts.head)((in, _) => IOUtils.toString(XmlStreamReader.builder.setInputStream(in).get))
  }

  private def opened[A](file: Path)(read: (InputStream, Long) => A): A = {
    val size = files.getFileStatus(file).getLen
    ModelText.requireRoom(size, file.toString)
    val reader = if (file.getName.contains(":")) FileSystems.withoutChecksums(files) else files
    closing(reader.open(file))(read(_, size))
  }
}

private[lightgbm_spark] object Folder {

  /** Returns a `file:` URI, since a bare path would mean the cluster's default file system. */
  def onThisMachine(path: String): String = new Path(new File(path).toURI).toString

  /** Returns whether Spark's readers skip this entry, as they do names starting with _ or a dot. */
  def isHidden(entry: FileStatus): Boolean = "_.".contains(entry.getPath.getName.head)
}
