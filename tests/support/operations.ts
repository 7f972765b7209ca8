/** Every operation in the OpenAPI document that the gateway serves. */
export async function publicOperations({ admin }) {
  const { paths } = await admin.get('/openapi.json');
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({
      ...operation,
      method: method.toUpperCase(),
      path,
      allow: operation['x-allow'],
    })),
  );
}
