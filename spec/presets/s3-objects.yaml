kind: watch
description: New and changed objects in an S3 bucket
# encoding-type=url keeps intact the keys that XML cannot carry, such as those with control characters.
url: https://BUCKET.s3.REGION.amazonaws.com/?list-type=2&encoding-type=url # add prefix=FOLDER/
format: xml
classify: |
  .Error?.Code? | if IN("RequestTimeout", "InternalError", "SlowDown") then "retry"
    elif IN("ExpiredToken", "TokenRefreshRequired") then "reauthenticate"
    else null end
# An empty bucket has no Contents, and neither has the list of buckets that a URL without a bucket gives.
items: |
  .ListBucketResult | if .IsTruncated | not then error("the response is no list of a bucket's objects") end
  | (.EncodingType == "url") as $encoded
  | [.Contents // empty] | flatten | map(if $encoded then .Key |= (split("+") | join(" ") | @urid) end)
key: .Key
updated: .LastModified
# LastModified has whole seconds.
version: "[.ETag, .LastModified]"
page:
  style: cursor
  param: continuation-token
  next: .ListBucketResult.NextContinuationToken
  more: .ListBucketResult.IsTruncated != "false"
  by_position: false
