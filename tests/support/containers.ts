/** With BURSAR_TEST_CONTAINERS=1, Postgres and Redis come from testcontainers instead of being Bursar's own. */
export async function startContainersIfAsked() {
  if (!process.env.BURSAR_TEST_CONTAINERS) return { env: {}, stop: async () => {} };
  const { PostgreSqlContainer } = await import('@testcontainers/postgresql');
  const { RedisContainer } = await import('@testcontainers/redis');
  const [postgres, redis] = await Promise.all([
    new PostgreSqlContainer(process.env.BURSAR_TEST_POSTGRES_IMAGE ?? 'postgres:17').start(),
    new RedisContainer(process.env.BURSAR_TEST_REDIS_IMAGE ?? 'redis:7').start(),
  ]);
  return {
    env: { BURSAR_DATABASE_URL: postgres.getConnectionUri(), BURSAR_REDIS_URL: redis.getConnectionUrl() },
    stop: () => Promise.all([postgres.stop(), redis.stop()]),
  };
}
