import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.atomic.DistributedAtomicLong;
import org.apache.curator.framework.recipes.cache.CuratorCache;
import org.apache.curator.framework.recipes.leader.LeaderLatch;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.retry.RetryNTimes;
import org.apache.zookeeper.CreateMode;

/** Runs Curator's recipes on the server in the argument, until its standard input ends. */
public class Recipes {
    static volatile boolean isOver;

    static void round(CuratorFramework client, String own) throws Exception {
        InterProcessMutex lock = new InterProcessMutex(client, "/curator/locks/a");
        if (lock.acquire(50, TimeUnit.MILLISECONDS))
            lock.release();
        new DistributedAtomicLong(client, "/curator/counter", new RetryNTimes(3, 1)).increment();
        try (LeaderLatch latch = new LeaderLatch(client, "/curator/latch");
             CuratorCache cache = CuratorCache.build(client, own)) {
            latch.start();
            cache.start();
            client.create().creatingParentContainersIfNeeded().forPath(own + "/a/b", new byte[40]);
            client.transaction().forOperations(
                client.transactionOp().setData().forPath(own + "/a/b", new byte[70]),
                client.transactionOp().create().withMode(CreateMode.EPHEMERAL).forPath(own + "/e"));
            latch.await(10, TimeUnit.MILLISECONDS);
            client.delete().deletingChildrenIfNeeded().forPath(own);
        }
        client.create().withTtl(600_000).withMode(CreateMode.PERSISTENT_SEQUENTIAL_WITH_TTL)
            .forPath("/curator/lease-");
    }

    static void work(String host, String own) {
        int count = 0;
        while (!isOver) {
            try (CuratorFramework client =
                     CuratorFrameworkFactory.newClient(host, new RetryNTimes(3, 10))) {
                client.start();
                for (int left = 40; left > 0 && !isOver; left--) {
                    // The server's late removal of a container would hit a new one of that name.
                    round(client, own + "-" + count++);
                    System.out.println("round");
                }
            } catch (Exception error) {
                error.printStackTrace();
                System.exit(1);
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        List<Thread> workers = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            String own = "/curator/worker-" + i;
            workers.add(new Thread(() -> work(arguments[0], own)));
            workers.get(i).start();
        }
        System.in.read();
        isOver = true;
        for (Thread worker : workers)
            worker.join();
    }
}
