package lightgbm_spark.storage

import java.io.OutputStream

import scala.annotation.tailrec

import lightgbm_spark.util.closing
import org.apache.hadoop.fs.{FileSystem, FilterFileSystem, Path}

/** Helpers for Hadoop's file systems that saves and checkpoints share. */
private[lightgbm_spark] object FileSystems {

  /** Parses a path. Hadoop alone would take `run-12` in a name like `run-12:30` for a scheme. */
  def pathOf(text: String): Path =
    if (text.contains(":") && !text.matches("(?s)[A-Za-z][-+.A-Za-z0-9]*:/.*"))
      new Path(null, null, text)
    else new Path(text)

  /** Creates a file that must not exist yet. */
  def create(files: FileSystem, file: Path)(fill: OutputStream => Unit): Unit =
    closing(withoutChecksums(files).create(file, false))(fill)

  /**
   * Bypasses the checksum file that Hadoop's local file system keeps beside each file. On a full
   * disk Hadoop closes neither file, and it cannot name a checksum file if the name has a colon.
   */
  @tailrec
  def withoutChecksums(files: FileSystem): FileSystem = files match {
    case wrapper: FilterFileSystem if files.getUri.getScheme == "file" =>
      withoutChecksums(wrapper.getRawFileSystem)
    case _ => files
  }
}
