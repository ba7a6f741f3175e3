package lightgbm_spark.storage

import java.io.OutputStream

import scala.annotation.tailrec

import lightgbm_spark.util.closing
import org.apache.hadoop.fs.{FileSystem, FilterFileSystem, Path}

/** What saves and checkpoints both need of Hadoop's file systems. */
private[lightgbm_spark] object FileSystems {

  /** Hadoop would take all before the colon of a name such as `run-12:30` for a scheme. */
  def pathOf(text: String): Path =
    if (text.contains(":") && !text.matches("(?s)[A-Za-z][-+.A-Za-z0-9]*:/.*"))
      new Path(null, null, text)
    else new Path(text)

  /** Creates a file that must not exist yet. */
  def create(files: FileSystem, file: Path)(fill: OutputStream => Unit): Unit =
    closing(withoutChecksums(files).create(file, false))(fill)

  /**
   * Hadoop's local file system keeps a second file of checksums. When the disk is full it closes
   * neither, and it cannot name the second if the first has a colon.
   */
  @tailrec
  def withoutChecksums(files: FileSystem): FileSystem = files match {
    case wrapper: FilterFileSystem if files.getUri.getScheme == "file" =>
      withoutChecksums(wrapper.getRawFileSystem)
    case _ => files
  }
}
