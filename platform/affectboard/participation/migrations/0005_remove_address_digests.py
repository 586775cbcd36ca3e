from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("participation", "0004_fill_mailboxes")]

    operations = [
        migrations.RemoveField(model_name="membership", name="address_digest"),
        migrations.RemoveField(model_name="signature", name="address_digest"),
    ]
