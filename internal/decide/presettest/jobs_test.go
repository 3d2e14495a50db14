package presettest

// job is what a preset is tested with. In a form, each word of a list replaces the @ in turn.
type job struct {
	form   string
	words  map[string]string // by class
	bodies map[string]string // body to class
	sample string            // a success with the fields that the vendor sends
}

func jobs() map[string]job {
	return map[string]job{
		"github-run": {
			form:   `{"status":"completed","conclusion":"@"}`,
			words:  map[string]string{"blocked": "action_required", "failure": "failure cancelled timed_out startup_failure stale neutral skipped"},
			sample: `{"id":1,"name":"ci","status":"completed","conclusion":"success","html_url":"u"}`,
			bodies: map[string]string{
				`{"status":"completed","conclusion":null}`: "unknown", `{"status":"success"}`: "unknown",
				`{"status":"queued","conclusion":"success"}`: "pending", `{"status":"waiting"}`: "blocked",
			},
		},
		"github-checks": {
			form:   `{"check_runs":[{"status":"completed","conclusion":"success"},{"status":"completed","conclusion":"@"}]}`,
			words:  map[string]string{"success": "neutral skipped", "failure": "failure cancelled timed_out action_required stale startup_failure"},
			sample: `{"total_count":1,"check_runs":[{"name":"lint","status":"completed","conclusion":"success"}]}`,
			bodies: map[string]string{
				`{"check_runs":[]}`: "pending", `{"check_runs":[{}]}`: "unknown",
				`{"check_runs":[{"status":"completed","conclusion":"success"},{"status":"queued"}]}`: "pending",
				`{"check_runs":[{"status":"completed","conclusion":"success"},{"status":"novel"}]}`:  "unknown",
				`{"check_runs":[{"status":"completed","conclusion":"failure"},{"status":"queued"}]}`: "failure",
			},
		},
		"github-status": {
			form:   `{"statuses":[{"context":"lint","state":"success"},{"context":"test","state":"@"}]}`,
			words:  map[string]string{"pending": "pending", "failure": "failure error", "unknown": "novel"},
			sample: `{"state":"success","sha":"a1","total_count":1,"statuses":[{"id":1,"context":"ci/test","state":"success"}]}`,
			bodies: map[string]string{
				`{"state":"pending","total_count":0,"statuses":[]}`:    "pending",
				`{"statuses":[{"state":"pending"},{"state":"error"}]}`: "failure",
				`[{"context":"test","state":"success"}]`:               "unknown",
			},
		},
		"gitlab-pipeline": {
			form: `{"id":1,"status":"@"}`,
			words: map[string]string{
				"pending": "created waiting_for_resource preparing waiting_for_callback pending running canceling",
				"blocked": "manual scheduled", "success": "success", "failure": "failed canceled skipped",
			},
			sample: `{"id":1,"sha":"a1","ref":"main","status":"success","web_url":"u"}`,
		},
		"buildkite-build": {
			form:   `{"state":"@","blocked":false}`,
			words:  map[string]string{"pending": "creating scheduled running failing canceling waiting waiting_failed", "blocked": "blocked", "failure": "failed canceled skipped not_run"},
			sample: `{"number":1,"state":"passed","blocked":false,"jobs":[{"type":"script","finished_at":"t"},{"type":"waiter"}]}`,
			bodies: map[string]string{`{"state":"passed","blocked":true}`: "blocked", `{"state":"canceled","blocked":true}`: "failure"},
		},
		"circleci-workflow": {
			form:   `{"pipeline_id":"p","status":"@"}`,
			words:  map[string]string{"pending": "queued running failing", "blocked": "on_hold", "failure": "failed error canceled unauthorized not_run"},
			sample: `{"id":"w","name":"ci","pipeline_id":"p","status":"success"}`,
		},
		"jenkins-build": {
			form:   `{"building":false,"result":"@"}`,
			words:  map[string]string{"failure": "UNSTABLE FAILURE NOT_BUILT ABORTED"},
			sample: `{"number":1,"building":false,"inProgress":false,"result":"SUCCESS"}`,
			bodies: map[string]string{
				`{"building":true,"result":"SUCCESS"}`: "pending", `{"building":false,"inProgress":true,"result":"SUCCESS"}`: "pending",
				`{"result":"SUCCESS"}`: "unknown",
			},
		},
		"vercel-deployment": {
			form:   `{"readyState":"@"}`,
			words:  map[string]string{"pending": "QUEUED INITIALIZING BUILDING", "blocked": "BLOCKED", "failure": "ERROR CANCELED"},
			sample: `{"id":"d","readyState":"READY","aliasAssigned":true,"aliasError":null}`,
			bodies: map[string]string{
				`{"readyState":"READY","aliasAssigned":false}`: "pending", `{"readyState":"READY","aliasError":{"message":"taken"}}`: "failure",
				`{"readyState":"READY","aliasAssigned":false,"checksState":"running"}`:                           "pending",
				`{"readyState":"READY","aliasAssigned":false,"checksConclusion":"failed"}`:                       "failure",
				`{"readyState":"READY","aliasAssigned":true,"checksConclusion":"failed"}`:                        "failure",
				`{"readyState":"READY","aliasAssigned":true,"checksConclusion":"skipped"}`:                       "success",
				`{"readyState":"READY","aliasAssigned":false,"checks":{"deployment-alias":{"state":"pending"}}}`: "pending",
				`{"readyState":"READY","aliasAssigned":false,"checks":{"deployment-alias":{"state":"failed"}}}`:  "failure",
				`{"readyState":"READY","aliasAssigned":true,"checks":{"deployment-alias":{"state":"failed"}}}`:   "success",
			},
		},
		"kubernetes-job": {
			form:   `{"status":{"conditions":[{"type":"Complete","status":"False"},{"type":"@","status":"True"}]}}`,
			words:  map[string]string{"pending": "SuccessCriteriaMet FailureTarget", "blocked": "Suspended", "failure": "Failed"},
			sample: `{"kind":"Job","status":{"conditions":[{"type":"SuccessCriteriaMet","status":"True"},{"type":"Complete","status":"True"}]}}`,
			bodies: map[string]string{`{"status":{}}`: "pending", `{"status":{"failed":2,"succeeded":1}}`: "pending"},
		},
		"kubernetes-deployment": {
			form:   `{"metadata":{"generation":2},"spec":{"replicas":2},"status":{"observedGeneration":2,"conditions":[{"type":"Progressing","reason":"@"}]}}`,
			words:  map[string]string{"pending": "NewReplicaSetAvailable", "failure": "ProgressDeadlineExceeded"},
			sample: deployment(`"replicas":2`, 2, `,"replicas":2,"updatedReplicas":2,"availableReplicas":2`),
			bodies: map[string]string{
				deployment(`"replicas":2`, 1, `,"replicas":2,"updatedReplicas":2,"availableReplicas":2`):                    "pending",
				deployment(`"replicas":2`, 1, `,"conditions":[{"type":"Progressing","reason":"ProgressDeadlineExceeded"}]`): "pending",
				deployment(`"replicas":2`, 2, `,"replicas":3,"updatedReplicas":2,"availableReplicas":2`):                    "pending",
				deployment(`"replicas":2`, 2, `,"replicas":2,"updatedReplicas":2`):                                          "pending",
				deployment(`"replicas":2,"paused":true`, 2, `,"replicas":2,"availableReplicas":2`):                          "blocked",
				deployment(`"replicas":0`, 2, ``): "success",
				`{"kind":"StatefulSet","metadata":{"generation":1},"spec":{"replicas":0},"status":{"observedGeneration":1}}`: "unknown",
			},
		},
		"argocd-application": {
			form:   application("Succeeded", "@", "Synced", "10:00"),
			words:  map[string]string{"pending": "Progressing Missing Unknown", "blocked": "Suspended", "failure": "Degraded"},
			sample: application("Succeeded", "Healthy", "Synced", "10:00"),
			bodies: map[string]string{
				application("Succeeded", "Healthy", "Synced", "09:59"):                          "pending",
				application("Succeeded", "Healthy", "OutOfSync", "10:00"):                       "pending",
				application("Running", "Healthy", "Synced", "10:00"):                            "pending",
				application("Failed", "Healthy", "Synced", "10:00"):                             "failure",
				application("novel", "Healthy", "Synced", "10:00"):                              "unknown",
				`{"operation":{},` + application("Succeeded", "Healthy", "Synced", "10:00")[1:]: "pending",
				`{"status":{"health":{"status":"Healthy"},"sync":{"status":"Synced"}}}`:         "pending",
				`{"status":{"health":{"status":"Healthy"},"sync":{"status":"Synced"},"reconciledAt":"2026-01-05T09:00:00Z",
					"operationState":{"phase":"Succeeded","finishedAt":"2026-01-05T10:00:00Z","operation":{"sync":{"dryRun":true}}}}}`: "success",
			},
		},
		"openai-batch": {
			form:   `{"object":"batch","status":"@"}`,
			words:  map[string]string{"pending": "validating in_progress finalizing cancelling", "failure": "failed expired cancelled"},
			sample: `{"object":"batch","status":"completed","request_counts":{"total":2,"completed":2,"failed":0}}`,
			bodies: map[string]string{
				`{"status":"completed","request_counts":{"total":2,"completed":1,"failed":1}}`: "failure",
				`{"object":"batch","status":"completed","error_file_id":"file-1"}`:             "failure",
				`{"object":"batch","status":"completed","error_file_id":null}`:                 "success",
			},
		},
		"anthropic-batch": {
			form:   `{"processing_status":"ended","request_counts":{"succeeded":1,"@":1}}`,
			words:  map[string]string{"failure": "errored canceled expired"},
			sample: `{"processing_status":"ended","request_counts":{"processing":0,"succeeded":2,"errored":0,"canceled":0,"expired":0}}`,
			bodies: map[string]string{
				`{"processing_status":"ended"}`: "unknown", `{"processing_status":"in_progress"}`: "pending", `{"processing_status":"canceling"}`: "pending",
			},
		},
		"replicate-prediction": {
			form:   `{"status":"@"}`,
			words:  map[string]string{"pending": "starting processing", "failure": "failed canceled aborted"},
			sample: `{"id":"p","model":"a/b","status":"succeeded","output":[],"error":null}`,
		},
		"dbt-cloud-run": {
			form:   `{"status":{"code":200,"is_success":true},"data":{"status":"@"}}`,
			words:  map[string]string{"pending": "1 2 3", "failure": "20 30"},
			sample: `{"status":{"code":200,"is_success":true},"data":{"status":10,"status_humanized":"Success"}}`,
		},
		"terraform-cloud-run": {
			form: `{"data":{"attributes":{"status":"@","actions":{"is-confirmable":false}}}}`,
			words: map[string]string{
				"pending": `pending fetching fetching_completed pre_plan_running pre_plan_completed plan_queueable queuing plan_queued planning planned
					tf_policy_checked post_plan_running post_plan_completed cost_estimating cost_estimated policy_checking policy_checked confirmed
					pre_apply_running pre_apply_completed queuing_apply apply_queued applying post_apply_running post_apply_completed assessing`,
				"blocked": "policy_override tf_policy_override pre_plan_awaiting_decision post_plan_awaiting_decision pre_apply_awaiting_decision",
				"success": "applied planned_and_finished assessed", "failure": "errored canceled force_canceled discarded policy_soft_failed",
			},
			sample: `{"data":{"type":"runs","attributes":{"status":"planned_and_saved","actions":{"is-confirmable":true}}}}`,
			bodies: map[string]string{
				`{"data":{"attributes":{"status":"planned","actions":{"is-confirmable":true}}}}`:           "blocked",
				`{"data":{"attributes":{"status":"tf_policy_checked","actions":{"is-confirmable":true}}}}`: "blocked",
			},
		},
		"databricks-run": {
			form:   `{"status":{"state":"@"}}`,
			words:  map[string]string{"pending": "PENDING QUEUED RUNNING TERMINATING WAITING BLOCKED", "unknown": "TERMINATED SUCCESS"},
			sample: `{"status":{"state":"TERMINATED","termination_details":{"code":"SUCCESS"}},"tasks":[{"status":{"state":"TERMINATED"}}]}`,
			bodies: map[string]string{
				`{"status":{"state":"TERMINATED","termination_details":{"code":"DRIVER_ERROR"}}}`:          "failure",
				`{"status":{"state":"TERMINATED","termination_details":{"code":"SUCCESS_WITH_FAILURES"}}}`: "failure",
				`{"status":{"state":"TERMINATING","termination_details":{"code":"SUCCESS"}}}`:              "pending",
			},
		},
		"azure-operation": {
			form: `{"status":"@"}`,
			words: map[string]string{
				"pending": "InProgress Accepted Cancelling", "success": "Succeeded SUCCEEDED Completed completed",
				"failure": "failed ValidationFailed TimedOut Canceled Cancelled",
			},
			sample: `{"name":"vm","properties":{"provisioningState":"Succeeded"}}`,
			bodies: map[string]string{
				`{"status":"Succeeded","properties":{"provisioningState":"Updating"}}`: "pending",
				`{"status":"Succeeded","error":{"code":"Conflict"}}`:                   "unknown",
				`{"status":"Completed","error":{"code":"Conflict"}}`:                   "unknown",
				`{"status":"Completed","manifest":{"blobCount":1}}`:                    "success",
				`{"status":"Completed","properties":{"provisioningState":"Failed"}}`:   "failure",
				`{"status":"completed","conclusion":"failure"}`:                        "unknown",
			},
		},
		"google-operation": {
			form:   `{"name":"operations/1","done":"@"}`,
			sample: `{"name":"operations/1","done":true,"response":{},"metadata":{"progressPercent":100}}`,
			bodies: map[string]string{
				`{"name":"operations/1"}`: "pending", `{"done":false}`: "pending", `{"done":true,"error":{"code":1}}`: "failure",
				`{"name":"operation-1","status":"DONE"}`: "unknown", `{"title":"a task","done":true}`: "unknown",
			},
		},
	}
}
