import type { JobNodeStatus } from '../../../core/batch.js';
import type { Changes, DisableTasks, JobBody } from '../../../model/batch/index.js';
import { JOB_FILTERS, JOB_NODE_FILTERS } from './filterable.js';
import { type BatchRequest, type BatchRoute, command, jsonReply, metadataOf } from './kit.js';
import { listReply, resourceReply } from './reads.js';
import { type Json, validated } from './validate.js';
import { jobView, stateCountsView } from './views.js';

const JOB = '/jobs/:job';

/** What a PUT puts back to its default when it is omitted. */
const REPLACED: Changes<JobBody> = {
  priority: null,
  maxParallelTasks: null,
  allowTaskPreemption: null,
  constraints: null,
  metadata: null,
};

function listJobs(request: BatchRequest): Response {
  const { model, url } = request;
  // Finished jobs pile up, so the commonest filter does not look at them at all.
  const which = url.searchParams.get('$filter') === "state ne 'completed'" ? 'open' : 'all';
  return listReply(request, {
    shape: 'CloudJob',
    items: model.listJobs(which),
    key: (job) => job.id,
    view: (job) => jobView(model.jobRecord(job.id), url.origin),
    filterable: JOB_FILTERS,
  });
}

function getJob(request: BatchRequest): Response {
  const { model, url, param } = request;
  return resourceReply(request, 'CloudJob', jobView(model.jobRecord(param('job')), url.origin));
}

function addJob(request: BatchRequest): string {
  const body = validated<JobBody>('JobAddParameter', request);
  request.model.addJob(body);
  return request.model.getJob(body.id).etag;
}

function patchJob(request: BatchRequest): void {
  const changes = validated<Changes<JobBody>>('JobPatchParameter', request);
  request.model.patchJob(request.param('job'), changes, request.etag);
}

function replaceJob(request: BatchRequest): void {
  const changes = validated<Changes<JobBody>>('JobUpdateParameter', request);
  request.model.patchJob(request.param('job'), { ...REPLACED, ...changes }, request.etag);
}

function disableJob(request: BatchRequest): void {
  const { disableTasks } = validated<{ disableTasks: DisableTasks }>('JobDisableParameter', request);
  request.model.disableJob(request.param('job'), disableTasks, request.etag);
}

function terminateJob({ model, param, etag, apiVersion, body = {} }: BatchRequest): void {
  const given = validated<{ terminateReason?: string }>('JobTerminateParameter', { body, apiVersion });
  model.terminateJob(param('job'), given.terminateReason, etag);
}

function countTasks(request: BatchRequest): Response {
  const { tasks, slots } = request.model.taskCounts(request.param('job'));
  return jsonReply({
    ...metadataOf(request, 'taskcountsresult/@Element'),
    taskCounts: stateCountsView(tasks),
    taskSlotCounts: stateCountsView(slots),
  });
}

function jobNodeView({ poolId, nodeId, preparation, release }: JobNodeStatus): Json {
  const result = preparation === 'succeeded' ? 'success' : 'failure';
  return {
    poolId,
    nodeId,
    jobPreparationTaskExecutionInfo:
      preparation === 'running' ? { state: 'running' } : { state: 'completed', result },
    jobReleaseTaskExecutionInfo: release === 'notStarted' ? undefined : { state: release },
  };
}

function listJobNodes(request: BatchRequest): Response {
  return listReply(request, {
    shape: 'JobPreparationAndReleaseTaskExecutionInformation',
    items: request.model.listJobNodes(request.param('job')),
    key: ({ poolId, nodeId }) => `${poolId}/${nodeId}`,
    view: jobNodeView,
    filterable: JOB_NODE_FILTERS,
  });
}

export const jobRoutes: BatchRoute[] = [
  { method: 'GET', path: '/jobs', handle: listJobs },
  { method: 'POST', path: '/jobs', handle: command(201, addJob) },
  { method: 'GET', path: JOB, handle: getJob },
  { method: 'PATCH', path: JOB, handle: command(200, patchJob) },
  { method: 'PUT', path: JOB, handle: command(200, replaceJob) },
  {
    method: 'DELETE',
    path: JOB,
    handle: command(202, ({ model, param, etag }) => model.deleteJob(param('job'), etag)),
  },
  { method: 'POST', path: `${JOB}/disable`, handle: command(202, disableJob) },
  {
    method: 'POST',
    path: `${JOB}/enable`,
    handle: command(202, ({ model, param, etag }) => model.enableJob(param('job'), etag)),
  },
  { method: 'POST', path: `${JOB}/terminate`, handle: command(202, terminateJob) },
  { method: 'GET', path: `${JOB}/taskcounts`, handle: countTasks },
  { method: 'GET', path: `${JOB}/jobpreparationandreleasetaskstatus`, handle: listJobNodes },
];
