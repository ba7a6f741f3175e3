package lightgbm_spark.util

import java.nio.file.Files
import java.nio.file.attribute.PosixFilePermissions

import scala.concurrent.{Await, Future}
import scala.concurrent.ExecutionContext.Implicits.global
import scala.concurrent.duration._

import lightgbm_spark.loader.LinkErrors
import org.scalatest.funsuite.AnyFunSuite

class TempFolderSuite extends AnyFunSuite {
  test("those who unpack at once each get a whole file in a folder that only the user can enter") {
    val source = Files.write(Files.createTempFile("library", ""), Array.fill(1 << 20)(7.toByte))
    val copies = Future.traverse((1 to 8).toList)(_ =>
      Future(TempFolder.holding(Seq("library" -> source.toUri.toURL)).head))
    val files = Await.result(copies, 1.minute)
    assert(files.map(_.getParent).distinct.size == 8)
    for (file <- files) {
      assert(Files.size(file) == Files.size(source))
      assert(
        PosixFilePermissions.toString(Files.getPosixFilePermissions(file.getParent)) == "rwx------")
    }
    Files.delete(source)
  }

  test("a folder that is mounted noexec has a cure") {
    val said = "/tmp/x/lib_lightgbm.so: failed to map segment from shared object"
    assert(LinkErrors.explain(said).cure.exists(_.contains("java.io.tmpdir")))
  }
}
