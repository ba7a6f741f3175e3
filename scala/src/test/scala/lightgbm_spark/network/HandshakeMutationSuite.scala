package lightgbm_spark.network

import java.io.{DataInputStream, IOException}
import java.net.{InetAddress, ServerSocket, Socket}
import java.nio.ByteBuffer

import scala.concurrent.{Await, Future}
import scala.concurrent.ExecutionContext.Implicits.global
import scala.concurrent.duration._
import scala.util.{Random, Try}

import lightgbm_spark.Mutations
import lightgbm_spark.network.Secret.{NonceBytes, ProofBytes}
import lightgbm_spark.util.closing
import org.scalatest.funsuite.AnyFunSuite

class HandshakeMutationSuite extends AnyFunSuite {
  private val Host = "127.0.0.1"
  private val secret = new Secret(encrypts = false)

  private def take(socket: Socket, count: Int) = {
    val bytes = new Array[Byte](count)
    new DataInputStream(socket.getInputStream).readFully(bytes)
    bytes
  }

  /** Whether what it sent began with the whole message, as one in ten is left to. */
  private def send(socket: Socket, whole: Array[Byte], random: Random): Boolean = {
    val sent = if (random.nextInt(10) == 0) whole else Mutations.ofBytes(whole, random)
    socket.setSoLinger(true, 0) // So that no port stays taken.
    socket.getOutputStream.write(sent)
    if (sent.length < whole.length) socket.shutdownOutput()
    sent.startsWith(whole)
  }

  private def verdict(isAdmitted: Boolean, isWhole: Boolean): Unit = {
    assert(isAdmitted == isWhole)
    require(isAdmitted)
  }

  test("a server admits exactly the callers whose answer is whole") {
    closing(new AuthenticatingServer(Host, 0 to 0, secret, rank = 0)) { server =>
      Mutations.survive("Handshake, at the server") { random =>
        closing(new Socket(Host, server.port)) { socket =>
          while (socket.getInputStream.available < NonceBytes) assert(server.admit().isEmpty)
          val nonce = Array.fill(NonceBytes)(random.nextInt().toByte)
          val proof = secret.sessionKeys(3, 0, take(socket, NonceBytes), nonce).callerProof
          val isWhole =
            send(socket, ByteBuffer.allocate(4).putInt(3).array ++ nonce ++ proof, random)
          var admitted = Seq.empty[(Int, Link)]
          while (server.interests.size > 1) admitted ++= server.admit()
          socket.close()
          admitted.foreach(_._2.close())
          verdict(admitted.map(_._1) == Seq(3), isWhole)
        }
      }
    }
  }

  test("a caller trusts exactly the servers whose proof is whole") {
    closing(new ServerSocket(0, 1, InetAddress.getByName(Host))) { server =>
      closing(new Poller(() => ())) { poller =>
        Mutations.survive("Handshake, at the caller") { random =>
          val address = Address(Host, server.getLocalPort, rank = 0)
          val call = Future(Try(AuthenticatingServer.connect(address, secret, 3, poller, 1.minute)))
          val (isWhole, link) = closing(server.accept()) { socket =>
            val challenge = Array.fill(NonceBytes)(random.nextInt().toByte)
            socket.getOutputStream.write(challenge)
            val nonce = take(socket, 4 + NonceBytes + ProofBytes).slice(4, 4 + NonceBytes)
            val proof = secret.sessionKeys(3, 0, challenge, nonce).calleeProof
            (send(socket, proof, random), Await.result(call, 2.minutes))
          }
          link.foreach(_.close())
          link.failed.foreach(error => assert(error.isInstanceOf[IOException], error))
          verdict(link.isSuccess, isWhole)
        }
      }
    }
  }
}
