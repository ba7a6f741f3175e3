package lightgbm_spark.storage

import java.io.IOException
import java.util.UUID

import scala.util.Try
import scala.util.control.NonFatal

import lightgbm_spark.util.refuse
import org.apache.hadoop.fs.{FileAlreadyExistsException, Path}

/**
 * Writes the files of a save. It works within the folder, which may be a mount point and may hold
 * the user's own files, and it touches nothing but the files of the old save and of the new one.
 */
private[lightgbm_spark] final class FolderWriter(folder: Folder) {
  import folder.{files, root}

  /** The actions that undo the steps taken so far, the latest first. */
  private var undoing = List.empty[() => Unit]

  /**
   * @param content the files, by their names in the folder. The last must be one that a save cannot
   *   load without, so that an interrupted save is never taken for a complete one.
   * @param earlier lists the old save's files, with that essential file first. It throws if the
   *   folder must not be overwritten.
   */
  def write(content: Seq[(String, Array[Byte])], overwrite: Boolean, cure: String)(
      earlier: => Seq[String]): Unit =
    if (!files.exists(root)) undoneIfFailing(create(root, content))
    else if (!overwrite)
      throw new IOException(s"Path $root already exists. To overwrite it, $cure.")
    else if (files.getFileStatus(root).isFile)
      refuse(s"$root is a file, but a save is a folder. Choose another path, or delete the file.")
    else replace(earlier, content)

  private def replace(old: Seq[String], content: Seq[(String, Array[Byte])]): Unit = {
    for ((name, _) <- content
      if folder.has(name) && !old.exists(own => s"$name/".startsWith(s"$own/")))
      refuse(s"${folder.pathOf(name)} is no part of an earlier save, and would be replaced.")
    val id = UUID.randomUUID()
    val (fresh, retired) = (folder.pathOf(s"_new-$id"), folder.pathOf(s"_old-$id"))
    undoneIfFailing {
      create(fresh, content)
      old.foreach(name => move(folder.pathOf(name), within(retired, name)))
      content.foreach { case (name, _) => move(within(fresh, name), folder.pathOf(name)) }
    }
    // The new save is complete by now, even if these temporary folders cannot be deleted.
    Seq(fresh, retired).foreach(own => Try(files.delete(own, true)))
  }

  private def create(in: Path, content: Seq[(String, Array[Byte])]): Unit =
    for ((name, bytes) <- content) {
      val file = within(in, name)
      makeFolders(file.getParent)
      val before = undoing
      undoing ::= (() => FileSystems.withoutChecksums(files).delete(file, false))
      try FileSystems.create(files, file)(_.write(bytes))
      catch {
        case ofAnotherWriter: FileAlreadyExistsException =>
          undoing = before
          throw ofAnotherWriter
      }
    }

  private def move(from: Path, to: Path): Unit = {
    def rename(source: Path, target: Path): Unit =
      if (!files.rename(source, target))
        throw new IOException(s"$source could not be renamed to $target.")
    makeFolders(to.getParent)
    // An object store copies and then deletes, so a rename may fail with both files there.
    undoing ::= (() => if (files.exists(from)) deleteIfFile(to) else rename(to, from))
    rename(from, to)
  }

  private def deleteIfFile(path: Path): Unit =
    if (files.exists(path) && files.getFileStatus(path).isFile) files.delete(path, false)

  private def makeFolders(path: Path): Unit = if (!files.exists(path)) {
    if (path != root) makeFolders(path.getParent)
    undoing ::= (() =>
      if (files.exists(path) && files.listStatus(path).isEmpty) files.delete(path, true))
    if (!files.mkdirs(path)) throw new IOException(s"$path could not be created.")
  }

  private def within(parent: Path, name: String) = new Path(parent, new Path(null, null, name))

  private def undoneIfFailing(steps: => Unit): Unit =
    try steps
    catch {
      case NonFatal(failure) =>
        throw if (Try(undoing.foreach(_())).isSuccess) failure
        else
          new IOException(
            s"The save to $root failed, and could not be taken back. Files of the old save may " +
              "be in its folder _old-*.",
            failure)
    }
}
