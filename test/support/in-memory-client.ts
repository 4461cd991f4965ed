import { createHttpHeaders, type PipelineRequest } from '@azure/core-rest-pipeline';
import type { Hono } from 'hono';

/** Joins an SDK's pipeline to a stand-in without a socket. */
export function inMemoryClient(standIn: Hono) {
  return {
    async sendRequest(request: PipelineRequest) {
      const { url, method, headers, body } = request;
      const reply = await standIn.request(url, {
        method,
        headers: headers.toJSON(),
        body: body as string | undefined,
      });
      const replyHeaders = createHttpHeaders(Object.fromEntries(reply.headers));
      return { request, status: reply.status, headers: replyHeaders, bodyAsText: await reply.text() };
    },
  };
}
