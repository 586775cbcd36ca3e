# Remove from an image's packages what it never uses, and compile the rest.
set -euo pipefail
shopt -s nullglob extglob
cd "$(python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')"

find . -type d -name tests -prune -exec rm -r {} +
# What only a compiler or a debugger reads.
rm -rf pyarrow/{include,src} torch/{include,share,test} torch/bin/!(torch_shm_manager)
find . -type f -regextype egrep -regex '.*\.(a|c|pxd|pxi|pyx|css\.map|js\.map)' -delete
# Arrow's own ways to other machines, which it treats as optional.
rm -f pyarrow/*flight* pyarrow/libarrow_{azure,gcs,s3}.* pyarrow/_{azure,gcs,s3}fs.*
# All languages but English, and all of Amazon's services but storage and signing in.
rm -rf {django/conf,django/contrib/*,allauth}/locale/!(en|*.py)/
rm -rf botocore/data/!(s3|sts|sso|sso-oidc|signin)/

# Some packages carry examples that are not valid Python.
python -m compileall -qq -j 0 . || true
