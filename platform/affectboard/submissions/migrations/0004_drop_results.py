from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("submissions", "0003_reports")]

    # Apart from the rows' update, which PostgreSQL does not allow in the same transaction.
    operations = [migrations.RemoveField("score", "result")]
