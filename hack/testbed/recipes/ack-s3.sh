# shellcheck shell=bash
# The S3 controller of AWS Controllers for Kubernetes, and its chart.
requires ca controllers
module=github.com/aws-controllers-k8s/s3-controller
version=1.16.0
tag=1.9.0
ref=public.ecr.aws/aws-controllers-k8s/s3-controller:$tag
chart=oci://public.ecr.aws/aws-controllers-k8s/s3-chart:$tag
stands_in image "$ref" "$version"
stands_in chart "$chart" "$version"

build() {
  (cd "$DIR/controllers" && go_build "$WORK/root/bin/controller" "$module/cmd/controller" \
    "-X $module/pkg/version.GitVersion=v$version")
  bare_root root
  image "$ref" "" root --entrypoint /bin/controller --user 1000 --workdir /
  module_copy "$module@v$version" helm chart
  sed -i "s/tag: $version/tag: $tag/" chart/values.yaml
  chart "$chart" chart "$tag"
}
